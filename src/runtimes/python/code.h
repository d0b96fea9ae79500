/* Turns the addresses of code objects into functions and their lines. An address may be used again
 * for other code, so what lies there is checked in every walk. A zeroed cache is empty. */
#pragma once

#include "runtimes/python/lines.h"
#include "runtimes/python/objects.h"
#include "runtimes/runtime.h"

#define RECENT_CODES 64

/* What one walk knows of a code object. */
struct python_code {
    uint64_t address, walk;
    uint64_t function; /* its address in the function table */
    line_range_vec lines;
    uint64_t length, first_traceable; /* in instructions; from 3.11 */
    uint64_t copies;                  /* each thread's own instructions, without the GIL */
};

struct code_cache {
    const struct runtime *runtime;
    struct function_table *functions;

    uint64_t code_type, walk;
    size_t steps;     /* that this walk has taken, over all of a thread's states */
    struct map known; /* by a hash of what tells one from all others */
    size_t size;
    struct python_code recent[RECENT_CODES];
};

void code_cache_begin_walk(struct code_cache *cache);
/* Returns NULL if that is no code object. The result lasts until the next call. */
const struct python_code *code_cache_find(struct code_cache *cache,
                                          const struct python_memory *python, uint64_t address);
void code_cache_clear(struct code_cache *cache);
