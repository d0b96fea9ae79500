/* A hash map from any 64-bit key to a non-zero number or pointer. A zeroed map is empty. */
#pragma once

#include "base/hash.h"

union map_value {
    uint64_t number;
    void *pointer;
};

struct map_entry {
    uint64_t key;
    union map_value value; /* zero marks a free entry */
};

struct map {
    struct map_entry *entries;
    size_t capacity; /* zero or a power of two */
    size_t count;
};

/* Visits the entries in no particular order. The map must not change meanwhile. */
#define map_for_each(entry, map) \
    for (struct map_entry *entry = map_next(map, NULL); (entry); (entry) = map_next(map, entry))

static inline struct map_entry *map_probe(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    size_t index = hash_u64(key) & mask;
    while (map->entries[index].value.number && map->entries[index].key != key)
        index = (index + 1) & mask;
    return &map->entries[index];
}

/* Returns zero for a missing key. */
static inline union map_value map_get(const struct map *map, uint64_t key)
{
    return map->capacity ? map_probe(map, key)->value : (union map_value){0};
}

/* Makes room for `extra` more keys. */
void map_reserve(struct map *map, size_t extra);
void map_put_number(struct map *map, uint64_t key, uint64_t number);
void map_put_pointer(struct map *map, uint64_t key, const void *pointer);
void map_remove(struct map *map, uint64_t key);
struct map_entry *map_next(const struct map *map, struct map_entry *previous);
void map_free(struct map *map);

static inline uint64_t key_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
