/* The sampled blocks that the process holds, so that free() can tell them from all others. Any
 * thread or signal handler may call these at any time, for an address that it owns. */
#pragma once

#include "sources/heap/shim/shim.h"

#include <stdatomic.h>

#define FILTER_SIZE (64 * KIB)

/* How many of the blocks have each hash. A count that has reached its limit stays there. */
extern HIDDEN _Atomic uint8_t block_filter[FILTER_SIZE];

/* Neighbours share a cache line. */
static inline _Atomic uint8_t *filter_count(const void *block)
{
    uintptr_t address = (uintptr_t)block;
    return &block_filter[(address >> 5 ^ address >> 21) % FILTER_SIZE];
}

static inline bool blocks_may_have(const void *block)
{
    return atomic_load_explicit(filter_count(block), memory_order_relaxed);
}

/* Fails if there is no memory for it. */
bool blocks_add(const void *block, uint64_t id);
/* Returns its id, or 0 if it was not there. */
uint64_t blocks_remove(const void *block);
