/* Asks each runtime whether a binary holds its interpreter. */
#pragma once

#include "runtimes/runtime.h"

/* It outlasts its file. */
struct detected_binary {
    struct interpreter_binary interpreter;
    VEC(struct elf_segment) segments;
};

/* Returns NULL if none does, and for a NULL file. */
struct detected_binary *detect_interpreter(const struct elf_file *file, const char *path);
/* Turns an offset in its file into the linker's address. */
uint64_t detected_address(const struct detected_binary *binary, uint64_t offset);
/* Takes NULL. */
void detected_binary_free(struct detected_binary *binary);
