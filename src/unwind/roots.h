/* Recognises the code that starts a process, a thread or a greenlet, where no unwind table marks
 * it. */
#pragma once

#include "elf/file.h"

/* Whether the call that returns to `address` is made by such code. */
bool is_call_from_root(const struct elf_file *file, const struct arch *arch, uint64_t address);

struct root_function {
    uint64_t address, size;
};

/* Python's greenlets take turns on one stack, so above the function that starts one lie the frames
 * of another. The size is 0 if the file has no such function. */
struct root_function find_greenlet_root(const struct elf_file *file);
