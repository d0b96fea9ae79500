#include "base/intern.h"

uint64_t hash_bytes(const void *data, size_t size)
{
    const uint8_t *next = data;
    uint64_t hash = hash_u64(size + 1);
    for (; size >= 8; size -= 8, next += 8) {
        uint64_t word;
        memcpy(&word, next, 8);
        hash = hash_u64(hash + word);
    }
    uint64_t rest = 0;
    while (size--)
        rest = rest << 8 | *next++;
    return hash_u64(hash + rest);
}

/* Returns the id plus 1, or 0 and a free key. Strings whose hashes collide take the following keys.
 */
static uint64_t find(const struct interner *interner, const void *data, size_t size, uint64_t *key)
{
    *key = hash_bytes(data, size);
    for (uint64_t found; (found = map_get(&interner->ids, *key).number); ++*key) {
        struct bytes value = interner->values.items[found - 1];
        if (value.size == size && (!size || memcmp(value.data, data, size) == 0))
            return found;
    }
    return 0;
}

bool is_interned(const struct interner *interner, const void *data, size_t size)
{
    uint64_t key;
    return find(interner, data, size, &key);
}

uint32_t intern(struct interner *interner, const void *data, size_t size)
{
    uint64_t key;
    uint64_t found = find(interner, data, size, &key);
    if (found)
        return (uint32_t)(found - 1);
    uint8_t *copy = arena_alloc(&interner->arena, size + 1);
    if (size)
        memcpy(copy, data, size);
    vec_push(&interner->values, (struct bytes){copy, size});
    map_put_number(&interner->ids, key, interner->values.count);
    return (uint32_t)(interner->values.count - 1);
}

uint32_t intern_text_id(struct interner *interner, const char *text)
{
    return intern(interner, text, strlen(text));
}

const char *intern_text(struct interner *interner, const char *text)
{
    return interned(interner, intern_text_id(interner, text));
}

void interner_free(struct interner *interner)
{
    vec_free(&interner->values);
    map_free(&interner->ids);
    arena_free(&interner->arena);
}
