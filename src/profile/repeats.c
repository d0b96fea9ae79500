#include "profile/repeats.h"

#include <xxhash.h>

#define REPEAT_COUNT BIT(17)

static bool is_all_in_chain(const struct sample *sample)
{
    return !sample->stack_space && !sample->branches.count;
}

static XXH128_hash_t hash_sample(const struct session *session, uint32_t context, bool with_stack)
{
    const struct sample *sample = &session->record->sample;
    XXH128_hash_t chain = with_stack ? XXH3_128bits(sample->chain.items, sample->chain.count * 8)
                                     : (XXH128_hash_t){0};
    uint64_t words[] = {chain.low64,
                        chain.high64,
                        sample->ip,
                        record_cpu_mode(sample->misc),
                        session->thread->space->version,
                        session->tasks.kernel.version,
                        key_pair(context, session->record->event->index)};
    return XXH3_128bits(words, sizeof words);
}

static struct repeat *vacate(const struct repeats *repeats, struct repeat *repeat)
{
    if (repeat->bucket)
        weight_add(&repeats->profile->buckets.items[repeat->bucket - 1].weight, repeat->weight);
    *repeat = (struct repeat){0};
    return repeat;
}

struct repeat *repeats_find(struct repeats *repeats, const struct session *session,
                            uint32_t context, bool with_stack)
{
    if (session->merge || session->wait ||
        (with_stack && !is_all_in_chain(&session->record->sample)))
        return vacate(repeats, &repeats->unique);

    if (!repeats->by_hash)
        repeats->by_hash = xcalloc_table(REPEAT_COUNT, sizeof *repeats->by_hash);
    XXH128_hash_t hash = hash_sample(session, context, with_stack);
    struct repeat *repeat = &repeats->by_hash[hash.low64 % REPEAT_COUNT];
    if (repeat->hash != hash.high64 || repeat->more_hash != hash.low64 >> 32)
        *vacate(repeats, repeat) = (struct repeat){hash.high64, (uint32_t)(hash.low64 >> 32)};
    return repeat;
}

void repeats_end(struct repeats *repeats)
{
    vacate(repeats, &repeats->unique);
    for (size_t i = 0; repeats->by_hash && i < REPEAT_COUNT; i++)
        if (repeats->by_hash[i].bucket)
            vacate(repeats, &repeats->by_hash[i]);
    free(repeats->by_hash);
}
