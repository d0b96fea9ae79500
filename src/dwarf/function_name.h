/* The full name of a function or an inlined call, and what tells it from others of that name.
 * A zeroed cache is empty. */
#pragma once

#include "dwarf/entry.h"
#include "elf/source_frame.h"

struct function_names {
    struct map by_declaration;
    struct map files; /* by unit */
    struct arena arena;
};

struct function_name {
    /* The linker's if it is mangled, or else the plain one behind those of its namespaces and
     * classes. NULL if it has none. */
    const char *text;
    struct definition definition;
};

/* Its texts last as long as the cache and the function's file. */
struct function_name function_name(struct function_names *names, const struct entry *function);
void function_names_free(struct function_names *names);
