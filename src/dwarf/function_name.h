/* The full name of a function or an inlined call. A zeroed cache is empty. */
#pragma once

#include "dwarf/entry.h"

struct function_names {
    struct map by_declaration;
    struct arena arena;
};

/* The linker's name if it is mangled, or else the plain one behind those of its namespaces and
 * classes. NULL if it has none. */
const char *function_name(struct function_names *names, const struct entry *function);
void function_names_free(struct function_names *names);
