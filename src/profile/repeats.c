#include "profile/repeats.h"

#define FIRST_CAPACITY BIT(11)
#define CAPACITY_LIMIT BIT(19)
#define CALLERS_SIZE_LIMIT (8 * MIB)

struct repeat {
    uint64_t ip, maps_version;
    const uint64_t *callers;
    uint32_t caller_count : 24, mode : 8;
    uint32_t event, context;
    uint32_t bucket; /* plus one; 0 marks a free slot */
    uint32_t digest;
};

struct repeats repeats_for(bool with_stacks)
{
    return (struct repeats){.kind = with_stacks ? DIGEST_OF_STACK : DIGEST_OF_LEAF};
}

void repeats_free(struct repeats *repeats)
{
    free(repeats->slots);
    interner_free(&repeats->callers);
    *repeats = (struct repeats){.kind = repeats->kind};
}

static void grow(struct repeats *repeats)
{
    struct repeat *old = repeats->slots;
    size_t old_capacity = repeats->capacity;
    repeats->capacity = MAX(4 * old_capacity, FIRST_CAPACITY);
    repeats->slots = xcalloc_table(repeats->capacity, sizeof *repeats->slots);
    size_t mask = repeats->capacity - 1;
    for (size_t i = 0; i < old_capacity; i++) {
        if (!old[i].bucket)
            continue;
        size_t at = old[i].digest & mask;
        while (repeats->slots[at].bucket)
            at = (at + 1) & mask;
        repeats->slots[at] = old[i];
    }
    free(old);
}

static bool is_crowded(const struct repeats *repeats)
{
    return 2 * repeats->count >= repeats->capacity;
}

static void make_room(struct repeats *repeats, const struct origin *origin)
{
    if (repeats->origin != origin || repeats->callers.arena.size > CALLERS_SIZE_LIMIT ||
        (is_crowded(repeats) && repeats->capacity >= CAPACITY_LIMIT))
        repeats_free(repeats);
    if (is_crowded(repeats))
        grow(repeats);
    repeats->origin = origin;
}

/* Waiting for memory would take most of the time. So a coming sample's slot is fetched, and a few
 * samples later what that slot leads to. */
static void fetch_ahead(struct repeats *repeats, uint32_t digest, const bucket_vec *buckets)
{
    size_t mask = repeats->capacity - 1;
    uint32_t *earlier = &repeats->coming[repeats->turn++ % SECOND_FETCH_DELAY];
    const struct repeat *slot = &repeats->slots[*earlier & mask];
    if (slot->bucket) {
        __builtin_prefetch(&buckets->items[slot->bucket - 1].weight, 1);
        for (size_t i = 0; i < MIN(slot->caller_count, 32U); i += 8)
            __builtin_prefetch(slot->callers + i);
    }
    *earlier = digest;
    __builtin_prefetch(&repeats->slots[digest & mask]);
    __builtin_prefetch(&repeats->slots[(digest + 1) & mask].digest);
}

/* A usual callchain starts with the mark of the sample's mode, and then the sample's address. */
static bool starts_at_leaf(const struct sample *stored)
{
    bool in_kernel = record_cpu_mode(stored->misc) == PERF_RECORD_MISC_KERNEL;
    return stored->chain.count >= 2 && stored->chain.items[1] == stored->ip &&
           stored->chain.items[0] ==
               (uint64_t)(in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
}

uint32_t *repeats_find(struct repeats *repeats, const struct resolved_sample *sample,
                       uint32_t context, const bucket_vec *buckets)
{
    if (!sample->maps_version ||
        (sample->has_leaf_among_callers && repeats->kind == DIGEST_OF_LEAF))
        return NULL;
    const struct record *record = sample->record;
    const struct sample *stored = &record->sample;
    struct words callers = {0};
    unsigned mode = record_cpu_mode(stored->misc) << 1;
    if (repeats->kind == DIGEST_OF_STACK) {
        if (stored->stack_space || stored->branches.count)
            return NULL;
        callers = stored->chain;
        if (starts_at_leaf(stored)) {
            callers = (struct words){.items = callers.items + 2, .count = callers.count - 2};
            mode |= 1;
        }
    }
    make_room(repeats, sample->origin);
    fetch_ahead(repeats, record->coming_digest, buckets);

    uint32_t digest = record->digest ?: record_digest(record, repeats->kind);
    size_t size = callers.count * sizeof *callers.items;
    size_t mask = repeats->capacity - 1;
    struct repeat *slot;
    for (size_t at = digest & mask; (slot = &repeats->slots[at])->bucket; at = (at + 1) & mask) {
        if (slot->digest != digest || slot->ip != stored->ip || slot->context != context ||
            slot->event != record->event->index || slot->mode != mode ||
            slot->caller_count != callers.count ||
            (size && memcmp(slot->callers, callers.items, size) != 0))
            continue;
        /* Maps do not change back, so what was found under the earlier ones can go. */
        if (slot->maps_version != sample->maps_version)
            slot->bucket = 0;
        slot->maps_version = sample->maps_version;
        return &slot->bucket;
    }
    repeats->count++;
    *slot = (struct repeat){
        .ip = stored->ip,
        .maps_version = sample->maps_version,
        .callers = size
                       ? interned(&repeats->callers, intern(&repeats->callers, callers.items, size))
                       : NULL,
        .caller_count = (uint32_t)callers.count,
        .mode = mode,
        .event = record->event->index,
        .context = context,
        .digest = digest,
    };
    return &slot->bucket;
}
