/* Recognises the code that starts a process or a thread, where no unwind table marks it. */
#pragma once

#include "elf/file.h"

/* Whether the call that returns to `address` is made by such code. */
bool is_call_from_root(const struct elf_file *file, const struct arch *arch, uint64_t address);
