/* Finds items that lie in the caller's table, by a hash of each. It keeps no keys, so it takes half
 * the memory of a map. Items have numbers from 1. A zeroed index is empty. */
#pragma once

#include "base/common.h"

struct index_slot {
    uint32_t hash;
    uint32_t number; /* zero marks a free slot */
};

struct index {
    struct index_slot *slots;
    size_t capacity; /* zero or a power of two */
    size_t count;
};

typedef bool index_matcher(const void *wanted, uint32_t number);

/* Returns 0 if no item matches. */
static inline __attribute__((always_inline)) uint32_t
index_find(const struct index *index, uint64_t hash, index_matcher *matches, const void *wanted)
{
    size_t mask = index->capacity - 1;
    for (size_t at = hash & mask; index->slots && index->slots[at].number; at = (at + 1) & mask)
        if (index->slots[at].hash == (uint32_t)hash && matches(wanted, index->slots[at].number))
            return index->slots[at].number;
    return 0;
}

/* For an item that index_find() did not have. */
void index_add(struct index *index, uint64_t hash, uint32_t number);
void index_free(struct index *index);

/* An item that is not there yet gets the number `unused`, and is the caller's to store. */
static inline __attribute__((always_inline)) uint32_t
index_find_or_add(struct index *index, uint64_t hash, index_matcher *matches, const void *wanted,
                  uint32_t unused)
{
    uint32_t known = index_find(index, hash, matches, wanted);
    if (!known)
        index_add(index, hash, unused);
    return known ?: unused;
}
