#include "profile/bucket.h"

#include "base/map.h"

struct search {
    const struct bucket *buckets;
    struct bucket wanted;
};

static bool is_wanted(const void *context, uint32_t number)
{
    const struct search *search = context;
    const struct bucket *bucket = &search->buckets[number - 1];
    return bucket->context == search->wanted.context && bucket->leaf == search->wanted.leaf &&
           bucket->stack == search->wanted.stack;
}

static uint32_t seek(struct bucket_index *index, const struct search *search, uint32_t unused)
{
    const struct bucket *wanted = &search->wanted;
    uint32_t *first = vec_slot(&index->firsts, wanted->stack ?: wanted->leaf);
    if (!*first)
        return *first = unused;
    if (is_wanted(search, *first))
        return *first;
    uint64_t hash = hash_u64(hash_u64(key_pair(wanted->context, wanted->leaf)) + wanted->stack);
    return index_find_or_add(&index->others, hash, is_wanted, search, unused);
}

uint32_t buckets_number(bucket_vec *buckets, struct bucket_index *index, struct bucket wanted)
{
    uint32_t unused = (uint32_t)buckets->count + 1;
    uint32_t number = seek(index, &(struct search){buckets->items, wanted}, unused);
    if (number == unused)
        vec_push(buckets, (struct bucket){wanted.context, wanted.leaf, wanted.stack});
    return number - 1;
}

void bucket_index_free(struct bucket_index *index)
{
    vec_free(&index->firsts);
    index_free(&index->others);
}
