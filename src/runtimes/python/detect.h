/* Finds CPython in a binary, and its version, by symbols that even a stripped one has. */
#pragma once

#include "runtimes/python/layout.h"
#include "runtimes/runtime.h"

/* The `details` of its binary, unless that has a refusal. */
struct python_details {
    struct python_layout layout;
    uint64_t runtime; /* the linker's address of _PyRuntime */
};

bool python_detect(const struct elf_file *file, const char *path,
                   struct interpreter_binary *binary);
