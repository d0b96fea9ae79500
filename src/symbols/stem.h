/* Compilers and runtimes put things into names that differ from one build or run to the next:
 * counters, addresses, folders and lines. A name's stem is the rest. */
#pragma once

#include "base/arena.h"

/* Whether a symbol names a part or a specialized copy of a function, as "parse.cold" does. */
bool is_clone(const char *name);

/* Each text is the name itself, or lies in the arena. */
struct name_parts {
    const char *plain; /* what all clones, versions and tiers of one function have in common */
    const char *stem;
    const char *file; /* if the name has a path; or NULL */
    uint32_t line;
};

/* Only the name of generated code can have a path. */
struct name_parts split_name(const char *name, bool is_generated, struct arena *arena);
