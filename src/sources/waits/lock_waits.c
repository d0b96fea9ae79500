#include "sources/waits/lock_waits.h"

#define LONGEST_CYCLE 256

static int by_lock(const void *one, const void *other)
{
    const struct lock_wait *a = one;
    const struct lock_wait *b = other;
    return COMPARE(a->pid, b->pid) ?: COMPARE(a->cause.lock.address, b->cause.lock.address);
}

void lock_waits_update(lock_wait_vec *waits, const struct watched_threads *threads)
{
    size_t kept = 0;
    bool is_sorted = true;
    vec_for_each (wait, waits) {
        const struct watched_thread *thread = watched_threads_find(threads, wait->tid);
        if (!thread || !thread->is_blocked || thread->switched_at != wait->switched_at)
            continue;
        is_sorted &= !kept || by_lock(&waits->items[kept - 1], wait) <= 0;
        if (wait != &waits->items[kept])
            waits->items[kept] = *wait;
        kept++;
    }
    waits->count = kept;
    if (!is_sorted)
        vec_sort(waits, by_lock);
}

size_t lock_waits_count_alike(const lock_wait_vec *waits, size_t first)
{
    size_t past = first + 1;
    while (past < waits->count && !by_lock(&waits->items[first], &waits->items[past]))
        past++;
    return past - first;
}

/* A thread that has not run since it was seen to hold a lock still holds it. */
static bool leads_back(const lock_wait_vec *waits, const struct map *stuck, uint32_t first,
                       u32_vec *cycle)
{
    cycle->count = 0;
    for (uint64_t next = first + 1; next && cycle->count < LONGEST_CYCLE;) {
        vec_push(cycle, (uint32_t)next - 1);
        const struct lock_wait *wait = &waits->items[next - 1];
        next = map_get(stuck, (uint32_t)wait->holder).number;
        if (next && waits->items[next - 1].switched_at > wait->holder_seen_at)
            return false;
        if (next == first + 1)
            return true;
    }
    return false;
}

bool lock_waits_find_deadlock(lock_wait_vec *waits, u32_vec *cycle)
{
    struct map stuck = {0}; /* tid -> index + 1 */
    for (size_t i = 0; i < waits->count; i++) {
        const struct lock_wait *wait = &waits->items[i];
        if (wait->holder && !wait->cause.has_timeout && !wait->cause.deadlocked_with)
            map_put_number(&stuck, (uint32_t)wait->tid, i + 1);
    }
    bool is_found = false;
    for (uint32_t i = 0; !is_found && i < waits->count; i++)
        is_found = map_get(&stuck, (uint32_t)waits->items[i].tid).number &&
                   leads_back(waits, &stuck, i, cycle);
    map_free(&stuck);
    if (is_found)
        vec_for_each (index, cycle)
            waits->items[*index].cause.deadlocked_with = waits->items[*index].holder;
    return is_found;
}
