#include "profile/repeats.h"

#define FIRST_CAPACITY BIT(17)
#define LAST_CAPACITY BIT(20)
/* The entries, one after the other, in which a digest may lie. */
#define WAYS 8

static void vacate(const struct repeats *repeats, const struct repeat *repeat)
{
    if (repeat->bucket)
        weight_add(&repeats->profile->buckets.items[repeat->bucket - 1].weight, repeat->weight);
}

/* Prefers the sample's own entry, then a free one, then any. */
static struct repeat *choose_way(struct repeat *ways, uint64_t hash)
{
    for (int i = 0; i < WAYS; i++)
        if (ways[i].hash == hash || !ways[i].bucket)
            return &ways[i];
    return &ways[hash % WAYS];
}

static void resize(struct repeats *repeats, size_t capacity)
{
    struct repeats old = *repeats;
    repeats->by_digest = xcalloc_table(capacity + WAYS - 1, sizeof *repeats->by_digest);
    repeats->capacity = capacity;
    repeats->evictions = 0;
    for (size_t i = 0; old.by_digest && i < old.capacity + WAYS - 1; i++) {
        const struct repeat *repeat = &old.by_digest[i];
        if (!repeat->bucket)
            continue;
        struct repeat *place =
            choose_way(&repeats->by_digest[repeat->digest & (capacity - 1)], repeat->hash);
        vacate(repeats, place);
        *place = *repeat;
    }
    free(old.by_digest);
}

/* More room is of use only if there are that many buckets, and their samples come again. */
static bool is_crowded(const struct repeats *repeats)
{
    size_t buckets = repeats->profile->buckets.count;
    return repeats->evictions > repeats->capacity / 16 && repeats->capacity < LAST_CAPACITY &&
           buckets > repeats->capacity / 2 && repeats->misses > buckets + repeats->capacity / 16;
}

struct repeat *repeats_find(struct repeats *repeats, const struct session *session,
                            uint64_t context_hash)
{
    const struct record *record = session->record;
    if (session->merge || session->wait)
        return NULL;
    uint64_t digest = record->digest ?: record_digest(record, repeats->kind);
    if (!digest)
        return NULL;
    if (!repeats->by_digest || is_crowded(repeats))
        resize(repeats, MAX(2 * repeats->capacity, FIRST_CAPACITY));
    size_t mask = repeats->capacity - 1;
    const struct repeat *coming = &repeats->by_digest[record->coming_digest & mask];
    __builtin_prefetch(coming, 1);
    __builtin_prefetch(coming + 2, 1); /* the next line of the cache */

    uint64_t maps = hash_u64(session->tasks.kernel.version) + session->thread->space->version;
    uint64_t hash = digest + hash_u64(hash_u64(maps) + context_hash);
    struct repeat *repeat = choose_way(&repeats->by_digest[digest & mask], hash);
    if (repeat->hash != hash) {
        repeats->misses++;
        repeats->evictions += repeat->bucket != 0;
        vacate(repeats, repeat);
        *repeat = (struct repeat){hash, (uint32_t)digest};
    }
    return repeat;
}

void repeats_end(struct repeats *repeats)
{
    for (size_t i = 0; repeats->by_digest && i < repeats->capacity + WAYS - 1; i++)
        vacate(repeats, &repeats->by_digest[i]);
    free(repeats->by_digest);
}
