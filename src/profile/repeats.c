#include "profile/repeats.h"

#define CALLERS_SIZE_LIMIT (8 * MIB)
#define COUNT_LIMIT 200000

struct repeat {
    uint64_t ip, maps_version;
    uint32_t context, callers;
    uint32_t source; /* the event and the processor's mode */
    uint32_t number;
};

struct search {
    const struct repeat *all, *wanted;
};

static bool is_wanted(const void *context, uint32_t number)
{
    const struct search *search = context;
    const struct repeat *a = &search->all[number - 1];
    const struct repeat *b = search->wanted;
    return a->ip == b->ip && a->callers == b->callers && a->context == b->context &&
           a->maps_version == b->maps_version && a->source == b->source;
}

/* A usual callchain starts with the mark of the sample's mode, and then the sample's address. */
static bool starts_at_leaf(const struct sample *stored)
{
    bool in_kernel = record_cpu_mode(stored->misc) == PERF_RECORD_MISC_KERNEL;
    return stored->chain.count >= 2 && stored->chain.items[1] == stored->ip &&
           stored->chain.items[0] ==
               (uint64_t)(in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
}

static uint32_t number_callers(struct repeats *repeats, const struct sample *stored)
{
    bool is_usual = starts_at_leaf(stored);
    size_t skipped = is_usual ? 2 : 0;
    size_t size = (stored->chain.count - skipped) * sizeof(uint64_t);
    if (!size)
        return is_usual;
    const uint64_t *callers = stored->chain.items + skipped;
    struct bytes *known = repeats->callers.values.items;
    if (!known || known[repeats->last_callers].size != size ||
        memcmp(known[repeats->last_callers].data, callers, size) != 0)
        repeats->last_callers = intern(&repeats->callers, callers, size);
    return (repeats->last_callers + 1) << 1 | is_usual;
}

uint32_t *repeats_find(struct repeats *repeats, const struct resolved_sample *sample,
                       uint32_t context, bool with_stack)
{
    if (!sample->maps_version)
        return NULL;
    const struct sample *stored = &sample->record->sample;
    if (with_stack && (stored->stack_space || stored->branches.count))
        return NULL;
    if (repeats->all.count >= COUNT_LIMIT || repeats->callers.arena.size > CALLERS_SIZE_LIMIT ||
        repeats->origin != sample->origin)
        repeats_free(repeats);
    repeats->origin = sample->origin;

    struct repeat wanted = {
        .ip = stored->ip,
        .maps_version = sample->maps_version,
        .context = context,
        .callers = with_stack ? number_callers(repeats, stored) : 0,
        .source = sample->record->event->index << 3 | record_cpu_mode(stored->misc),
    };
    uint64_t hash = hash_u64(wanted.ip + hash_u64(key_pair(wanted.callers, context)) +
                             hash_u64(wanted.maps_version));
    uint32_t unused = (uint32_t)repeats->all.count + 1;
    uint32_t number =
        index_find_or_add(&repeats->numbers, hash, is_wanted,
                          &(struct search){.all = repeats->all.items, .wanted = &wanted}, unused);
    if (number == unused)
        vec_push(&repeats->all, wanted);
    return &repeats->all.items[number - 1].number;
}

void repeats_free(struct repeats *repeats)
{
    interner_free(&repeats->callers);
    vec_free(&repeats->all);
    index_free(&repeats->numbers);
}
