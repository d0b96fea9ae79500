#include "base/map.h"

#include <assert.h>
#include <stdlib.h>

static bool has_room(size_t capacity, size_t count)
{
    return count * 3 <= capacity * 2;
}

void map_reserve(struct map *map, size_t extra)
{
    if (has_room(map->capacity, map->count + extra))
        return;
    struct map old = *map;
    while (!has_room(map->capacity, map->count + extra))
        map->capacity = MAX(map->capacity * 2, 4);
    map->entries = xcalloc_table(map->capacity, sizeof *map->entries);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.entries[i].value.number)
            *map_probe(map, old.entries[i].key) = old.entries[i];
    free(old.entries);
}

static void put(struct map *map, uint64_t key, union map_value value)
{
    assert(value.number);
    map_reserve(map, 1);
    struct map_entry *entry = map_probe(map, key);
    map->count += !entry->value.number;
    *entry = (struct map_entry){.key = key, .value = value};
}

void map_put_number(struct map *map, uint64_t key, uint64_t number)
{
    put(map, key, (union map_value){.number = number});
}

void map_put_pointer(struct map *map, uint64_t key, const void *pointer)
{
    union map_value value = {0};
    value.pointer = (void *)pointer;
    put(map, key, value);
}

void map_remove(struct map *map, uint64_t key)
{
    if (!map_get(map, key).number)
        return;
    /* Pull later entries of the run back, so that no search stops early at the hole. */
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(map_probe(map, key) - map->entries);
    for (size_t i = (hole + 1) & mask; map->entries[i].value.number; i = (i + 1) & mask) {
        size_t home = hash_u64(map->entries[i].key) & mask;
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            map->entries[hole] = map->entries[i];
            hole = i;
        }
    }
    map->entries[hole] = (struct map_entry){0};
    map->count--;
}

struct map_entry *map_next(const struct map *map, struct map_entry *previous)
{
    for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity; i++)
        if (map->entries[i].value.number)
            return &map->entries[i];
    return NULL;
}

void map_free(struct map *map)
{
    free(map->entries);
    *map = (struct map){0};
}
