#include "profile/repeats.h"

#define REPEAT_COUNT BIT(17)
/* The entries, one after the other, in which a digest may lie. */
#define WAYS 4
#define TABLE_SIZE (REPEAT_COUNT + WAYS - 1)

static void vacate(const struct repeats *repeats, const struct repeat *repeat)
{
    if (repeat->bucket)
        weight_add(&repeats->profile->buckets.items[repeat->bucket - 1].weight,
                   (struct weight){repeat->samples, repeat->period});
}

/* Prefers the sample's own entry, then a free one, then any. */
static struct repeat *choose_way(struct repeat *ways, uint64_t hash)
{
    for (int i = 0; i < WAYS; i++)
        if (ways[i].hash == hash || !ways[i].bucket)
            return &ways[i];
    return &ways[hash % WAYS];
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
    if (!repeats->by_digest)
        repeats->by_digest = xcalloc_table(TABLE_SIZE, sizeof *repeats->by_digest);
    __builtin_prefetch(&repeats->by_digest[record->coming_digest % REPEAT_COUNT], 1);

    uint64_t maps = hash_u64(session->tasks.kernel.version) + session->thread->space->version;
    uint64_t hash = digest + hash_u64(hash_u64(maps) + context_hash);
    struct repeat *repeat = choose_way(&repeats->by_digest[digest % REPEAT_COUNT], hash);
    if (repeat->hash != hash || repeat->samples == UINT32_MAX) {
        vacate(repeats, repeat);
        *repeat = (struct repeat){hash};
    }
    return repeat;
}

void repeats_end(struct repeats *repeats)
{
    for (size_t i = 0; repeats->by_digest && i < TABLE_SIZE; i++)
        vacate(repeats, &repeats->by_digest[i]);
    free(repeats->by_digest);
}
