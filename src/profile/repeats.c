#include "profile/repeats.h"

#define REPEAT_COUNT BIT(17)

static void vacate(const struct repeats *repeats, const struct repeat *repeat)
{
    if (repeat->bucket)
        weight_add(&repeats->profile->buckets.items[repeat->bucket - 1].weight,
                   (struct weight){repeat->samples, repeat->period});
}

struct repeat *repeats_find(struct repeats *repeats, const struct session *session,
                            uint32_t context)
{
    const struct record *record = session->record;
    if (session->merge || session->wait)
        return NULL;
    uint64_t digest = record->digest ?: record_digest(record, repeats->kind);
    if (!digest)
        return NULL;
    if (!repeats->by_digest)
        repeats->by_digest = xcalloc_table(REPEAT_COUNT, sizeof *repeats->by_digest);
    __builtin_prefetch(&repeats->by_digest[record->coming_digest % REPEAT_COUNT], 1);

    uint64_t maps = hash_u64(session->tasks.kernel.version) + session->thread->space->version;
    uint64_t hash = digest + hash_u64(hash_u64(maps) + context);
    struct repeat *repeat = &repeats->by_digest[digest % REPEAT_COUNT];
    if (repeat->hash != hash || repeat->samples == UINT32_MAX) {
        vacate(repeats, repeat);
        *repeat = (struct repeat){hash};
    }
    return repeat;
}

void repeats_end(struct repeats *repeats)
{
    for (size_t i = 0; repeats->by_digest && i < REPEAT_COUNT; i++)
        vacate(repeats, &repeats->by_digest[i]);
    free(repeats->by_digest);
}
