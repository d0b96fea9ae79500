#include "sources/cputime/gaps.h"

/* A timer is late by less than this part of its period. */
#define JITTER_PARTS 32

static int rising(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static uint64_t room_of(const struct gap *gap, uint64_t period)
{
    return (gap->end - gap->start + period / 2) / period - gap->count;
}

/* A sample covers half a period on either side. */
static void find_gaps(gap_vec *gaps, const u64_vec *times, uint64_t start, uint64_t end,
                      uint64_t period)
{
    uint64_t jitter = period / JITTER_PARTS;
    for (size_t i = 0; i <= times->count; i++) {
        bool is_last = i == times->count;
        uint64_t next = is_last ? end : times->items[i] - MIN(times->items[i], period / 2);
        if (next >= start + period / 2)
            vec_push(gaps, (struct gap){.start = start,
                                        .end = next,
                                        .is_whole = i && !is_last &&
                                                    (next - start + jitter) % period < 2 * jitter});
        start = next + period;
    }
}

/* Shares by room among the gaps of one kind, and returns how many found none. */
static uint64_t share(gap_vec *gaps, bool is_whole, uint64_t period, uint64_t count)
{
    uint64_t room = 0;
    vec_for_each (gap, gaps)
        room += gap->is_whole == is_whole ? room_of(gap, period) : 0;
    uint64_t placed = MIN(count, room);
    uint64_t passed = 0;
    uint64_t given = 0;
    vec_for_each (gap, gaps) {
        if (gap->is_whole != is_whole || !placed)
            continue;
        passed += room_of(gap, period);
        uint64_t due = (uint64_t)((double)placed * (double)passed / (double)room + 0.5);
        gap->count += due - given;
        given = due;
    }
    return count - placed;
}

void fill_gaps(gap_vec *gaps, u64_vec *times, uint64_t start, uint64_t end, uint64_t period,
               uint64_t count)
{
    gaps->count = 0;
    vec_sort(times, rising);
    find_gaps(gaps, times, start, end, period);
    /* The timer keeps its beat in the kernel, and loses it when the thread leaves its CPU. */
    count = share(gaps, false, period, share(gaps, true, period, count));
    /* The scheduler's clocks lag by up to a tick, so what is left is from just before. */
    if (count)
        vec_push(gaps, (struct gap){.start = start - MIN(start, count * period),
                                    .end = start,
                                    .count = count});
}
