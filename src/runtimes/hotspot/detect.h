/* Recognises libjvm.so and its version. */
#pragma once

#include "runtimes/hotspot/layout.h"
#include "runtimes/runtime.h"

#define OLDEST_JAVA 11
#define NEWEST_JAVA 25

struct hotspot_details {
    unsigned version;
    uint64_t exports[HOTSPOT_EXPORT_COUNT]; /* as the linker has them */
};

bool hotspot_detect(const struct elf_file *file, const char *path,
                    struct interpreter_binary *binary);
