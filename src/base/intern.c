#include "base/intern.h"

struct search {
    const struct interner *interner;
    struct bytes wanted;
};

static bool is_wanted(const void *context, uint32_t number)
{
    const struct search *search = context;
    struct bytes value = search->interner->values.items[number - 1];
    return value.size == search->wanted.size &&
           (!value.size || memcmp(value.data, search->wanted.data, value.size) == 0);
}

bool is_interned(const struct interner *interner, const void *data, size_t size)
{
    return index_find(&interner->ids, hash_bytes(data, size), is_wanted,
                      &(struct search){.interner = interner, .wanted = {data, size}});
}

uint32_t intern(struct interner *interner, const void *data, size_t size)
{
    uint32_t unused = (uint32_t)interner->values.count + 1;
    uint32_t number =
        index_find_or_add(&interner->ids, hash_bytes(data, size), is_wanted,
                          &(struct search){.interner = interner, .wanted = {data, size}}, unused);
    if (number == unused) {
        uint8_t *copy = arena_alloc(&interner->arena, size + 1);
        vec_push(&interner->values, (struct bytes){size ? memcpy(copy, data, size) : copy, size});
    }
    return number - 1;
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
    index_free(&interner->ids);
    arena_free(&interner->arena);
}
