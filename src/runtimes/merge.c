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
    if (find_role(native, 0, NATIVE_LOOP) == native->count)
        vec_push(chain, unknown + 1);
}

/* Returns the first at or after `from` that lies in a native frame, or the count if none does. */
static size_t find_held(const struct native_stack *native, size_t index,
                        const struct interpreted_stack *interpreted, size_t from)
{
    /* A frame pointer points to the caller's, which the return address follows. */
    const uint64_t link_size = 2 * sizeof(uint64_t);
    const struct native_frame *caller = &native->frames[index + 1];
    for (; index + 1 < native->count && from < interpreted->frames.count; from++) {
        const struct interpreted_frame *frame = &interpreted->frames.items[from];
        if (!caller->sp)
            return frame->return_address == caller->pc ? from : interpreted->frames.count;
        if (frame->stack_address + link_size == caller->sp)
            return from;
        if (frame->stack_address > caller->sp)
            break;
    }
    return interpreted->frames.count;
}

void merge_machine_frames(const struct native_stack *native,
                          const struct interpreted_stack *interpreted, uint64_t unknown,
                          u64_vec *chain)
{
    const struct interpreted_frame *frames = interpreted->frames.items;
    size_t count = interpreted->frames.count;
    size_t next = 0;
    for (size_t i = 0; i < native->count && !(interpreted->is_too_deep && next == count); i++) {
        vec_push(chain, native->frames[i].pc);
        size_t first = find_held(native, i, interpreted, next);
        /* The innermost may not have built its frame yet. */
        if (first == count && i && native->roles[i] == NATIVE_LOOP && unknown)
            vec_push(chain, unknown + 1);
        for (size_t at = first;
             at < count && frames[at].stack_address == frames[first].stack_address; next = ++at)
            if (frames[at].address)
                vec_push(chain, frames[at].address + 1);
    }
}
