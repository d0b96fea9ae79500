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

uint32_t buckets_number(bucket_vec *buckets, struct index *index, struct bucket wanted)
{
    uint32_t unused = (uint32_t)buckets->count + 1;
    uint64_t hash = hash_u64(hash_u64(key_pair(wanted.context, wanted.leaf)) + wanted.stack);
    uint32_t number =
        index_find_or_add(index, hash, is_wanted,
                          &(struct search){.buckets = buckets->items, .wanted = wanted}, unused);
    if (number == unused) {
        wanted.weight = (struct weight){0};
        vec_push(buckets, wanted);
    }
    return number - 1;
}
