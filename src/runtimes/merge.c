#include "runtimes/merge.h"

struct merging {
    const struct native_stack *native;
    u64_vec *chain;
    size_t done; /* native frames that are in the chain */
    size_t next; /* the first that may still run interpreted ones */
};

static void add_native(struct merging *merging, size_t count)
{
    for (; merging->done < count; merging->done++)
        vec_push(merging->chain, merging->native->frames[merging->done].pc);
}

static size_t find_role(const struct native_stack *native, size_t from, enum native_role least)
{
    while (from < native->count && native->roles[from] < least)
        from++;
    return from;
}

/* Returns the count of frames if there is none. */
static size_t find_runner(const struct native_stack *native, size_t from, uint64_t stack_address)
{
    if (!stack_address || !native->frames->sp)
        return find_role(native, from, NATIVE_LOOP);
    for (; from + 1 < native->count; from++)
        if (stack_address >= native->frames[from].sp && stack_address < native->frames[from + 1].sp)
            return from;
    return native->count;
}

/* Where loops are only counted, the innermost may just be starting or ending, and have no frame. */
static size_t skip_idle_loop(const struct native_stack *native,
                             const struct interpreted_stack *interpreted)
{
    size_t entries = 0;
    size_t loops = 0;
    vec_for_each (frame, &interpreted->frames) {
        if (frame->stack_address && native->frames->sp)
            return 0;
        entries += frame->is_entry;
    }
    for (size_t i = 0; i < native->count; i++)
        loops += native->roles[i] == NATIVE_LOOP;
    return native->is_whole && loops == entries + 1 ? find_role(native, 0, NATIVE_LOOP) + 1 : 0;
}

static void advance_to_runner(struct merging *merging, uint64_t stack_address)
{
    const struct native_stack *native = merging->native;
    size_t runner = find_runner(native, merging->next, stack_address);
    /* In a whole stack it has gone unrecognised, so the frames stay with those before them. */
    if (runner == native->count && native->is_whole)
        runner = merging->done ? merging->done - 1 : find_role(native, 0, NATIVE_INTERPRETER);
    add_native(merging, MIN(runner + 1, native->count));
    merging->next = MAX(merging->next, merging->done);
}

void merge_frames(const struct native_stack *native, const struct interpreted_stack *interpreted,
                  u64_vec *chain)
{
    struct merging merging = {
        .native = native, .chain = chain, .next = skip_idle_loop(native, interpreted)};
    const struct interpreted_frame *frames = interpreted->frames.items;
    for (size_t first = 0, last; first < interpreted->frames.count; first = last + 1) {
        for (last = first; last + 1 < interpreted->frames.count && !frames[last].is_entry;)
            last++;
        advance_to_runner(&merging, frames[last].stack_address);
        for (size_t i = first; i <= last; i++)
            vec_push(chain, frames[i].address + 1);
    }
    if (!interpreted->is_too_deep)
        add_native(&merging, native->count);
}

void merge_unknown(const struct native_stack *native, uint64_t unknown, u64_vec *chain)
{
    bool is_marked = false;
    for (size_t i = 0; i < native->count; i++) {
        vec_push(chain, native->frames[i].pc);
        if (native->roles[i] == NATIVE_LOOP && !is_marked)
            vec_push(chain, unknown + 1);
        is_marked = native->roles[i] == NATIVE_LOOP || (is_marked && native->roles[i]);
    }
}
