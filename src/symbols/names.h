/* What can be asked, and is known, about one instruction. */
#pragma once

#include "elf/source_frame.h"

struct symbol_options {
    bool inlines, lines; /* each costs time, so ask only for what is shown */
    bool keep_mangled;
    bool everyday_names;            /* as symbols/everyday.h has them; perf's formats keep perf's */
    bool keep_interpreter;          /* its own frames, among those of the code that it runs */
    const char *kallsyms, *vmlinux; /* or NULL */
};

struct names {
    uint64_t distance; /* from the start of its function */
    uint32_t count;    /* at least 1 */
    /* Inlined calls, innermost first, then the function that holds the code. Only that last one
     * may lack a name. */
    const struct source_frame *frames;
};

static inline const struct source_frame *names_outer(const struct names *names)
{
    return &names->frames[names->count - 1];
}

/* Where the function around a place lies, in the linker's addresses. */
struct function_extent {
    const struct elf_file *file; /* NULL if its code is not on this machine */
    uint64_t start, end, place;
};
