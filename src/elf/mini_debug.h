/* MiniDebugInfo: a small ELF file of symbols, packed with xz into a stripped one. */
#pragma once

#include "elf/file.h"

/* Returns NULL if there is none. */
struct elf_file *elf_open_mini_debug(const struct elf_file *file);
