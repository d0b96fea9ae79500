/* The stubs through which a file calls into others. They have no symbols of their own. */
#pragma once

#include "elf/file.h"
#include "elf/symbol_table.h"

/* Adds "NAME@plt" for each stub. The table must be sealed, and needs sealing again. */
void elf_add_plt_symbols(const struct elf_file *file, struct symbol_table *table);
/* Whether `address` is in a stub that has not touched the stack. */
bool elf_is_at_plt_jump(const struct elf_file *file, uint64_t address);
