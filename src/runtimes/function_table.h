/* Gives the interpreted functions of a recording their addresses, as tasks/interpreted.h lays them
 * out. A function is known by its name and place alone, so an address never changes its meaning,
 * whatever becomes of the runtime's own objects. Any thread may call these. */
#pragma once

#include "base/intern.h"
#include "tasks/interpreted.h"

#include <pthread.h>

struct interpreted_function {
    const struct runtime *runtime;
    const char *name, *file;
    uint32_t first_line;
    bool has_partial_name; /* it lacks the classes and functions around it */
};

struct function_table {
    pthread_mutex_t lock;
    struct interner files, names, keys;
    u64_vec addresses;                             /* by key */
    VEC(VEC(struct interpreted_function)) by_file; /* and then by their numbers */
    size_t size;
};

#define FUNCTION_TABLE_EMPTY ((struct function_table){.lock = PTHREAD_MUTEX_INITIALIZER})

/* Copies the texts. Returns the address of the function's line 0, or 0 if the table is full. */
uint64_t function_table_add(struct function_table *table, struct interpreted_function function);
/* Takes the address of any of its lines. The texts last as long as the table, and are NULL for
 * an address that it has not given. */
struct interpreted_function function_table_get(struct function_table *table, uint64_t address);
void function_table_free(struct function_table *table);

static inline uint64_t address_of_line(uint64_t function, uint32_t line)
{
    /* Readers subtract 1 from it, as from a return address. */
    return function + MIN(line, INTERPRETED_LINE_LIMIT - 2);
}
