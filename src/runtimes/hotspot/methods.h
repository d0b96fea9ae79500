/* The names and lines of a JVM's methods, as of a sample. */
#pragma once

#include "runtimes/hotspot/unloading.h"

struct line_start {
    uint32_t index; /* in the bytecodes */
    uint32_t line;
};

struct method {
    uint64_t function; /* in the function table */
    uint64_t bytecodes;
    uint32_t code_size;
    VEC(struct line_start) lines;
    uint64_t valid_from;
    uint64_t checked_at, ran_at; /* when it was last read, and for which sample */
};

struct methods {
    const struct runtime *runtime;
    struct function_table *functions;
    struct unloading unloading; /* the caller polls it after each sample */
    struct map by_address;
    size_t size;
};

/* Takes the address of a Method. Returns NULL unless it is proved what lay there at the sample.
 * The result lasts until the next call. */
const struct method *methods_get(struct methods *methods, const struct jvm *jvm, uint64_t address);
void methods_clear(struct methods *methods);

/* Each is an address for a callchain. */
uint64_t method_line(const struct method *method, uint32_t bytecode_index);

static inline uint64_t method_without_line(const struct method *method)
{
    return address_of_line(method->function, 0);
}
