#include "sources/cputime/gaps.h"

#include <assert.h>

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
        if (period && next >= start + period / 2)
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
        uint64_t due = rounded_share(placed, passed, room);
        gap->count += due - given;
        given = due;
    }
    return count - placed;
}

static void fill_unbroken(gap_vec *gaps, struct shortfall shortfall)
{
    uint64_t start = shortfall.start;
    uint64_t period = shortfall.period;
    find_gaps(gaps, shortfall.times, start, shortfall.end, period);
    /* The timer keeps its beat in the kernel, and loses it when the thread leaves its CPU. */
    uint64_t left = share(gaps, false, period, share(gaps, true, period, shortfall.count));
    /* The scheduler's clocks lag by up to a tick, so what is left is from just before. */
    if (left)
        vec_push(
            gaps,
            (struct gap){.start = start - MIN(start, left * period), .end = start, .count = left});
}

/* A run, and how long the thread had been on a CPU before it. */
struct stretch {
    uint64_t start, length, before;
};

typedef VEC(struct stretch) stretch_vec;

static uint64_t time_on_cpu(const stretch_vec *stretches, uint64_t time)
{
    size_t rank = vec_rank(stretches, start, time);
    if (!rank)
        return 0;
    const struct stretch *last = &stretches->items[rank - 1];
    return last->before + MIN(time - last->start, last->length);
}

/* Takes a gap in time on a CPU, and appends its part in each run. Every sample stays on the timer's
 * beat, which tells a region that is shorter than the period from its neighbours. */
static void spread_over_runs(gap_vec *gaps, struct gap gap, const stretch_vec *stretches)
{
    assert(stretches->items);
    uint64_t step = (gap.end - gap.start) / MAX(gap.count, 1);
    for (uint64_t beat = gap.start + step / 2, left = gap.count; left;) {
        const struct stretch *run = &stretches->items[vec_rank(stretches, before, beat) - 1];
        uint64_t count = left;
        if (step && run != &vec_last(stretches))
            count = MIN(left, (run[1].before - beat - 1) / step + 1);
        uint64_t first = run->start + beat - run->before;
        uint64_t start = first - MIN(first, step / 2);
        vec_push(gaps, (struct gap){.start = start, .end = start + count * step, .count = count});
        beat += count * step;
        left -= count;
    }
}

/* A gap that does not lie between two samples takes its beat from the nearest one. */
static struct gap on_the_beat(struct gap gap, const struct shortfall *shortfall)
{
    const u64_vec *times = shortfall->times;
    bool is_first = times->count && gap.end < times->items[0];
    if (times->count ? !is_first && gap.start < vec_last(times) : !shortfall->last_sample)
        return gap;
    uint64_t period = shortfall->period;
    uint64_t phase = (is_first ? times->items[0] : shortfall->last_sample) % period;
    uint64_t middle = gap.start + period - (gap.start + period - phase) % period;
    gap.start = middle - MIN(middle, period / 2);
    gap.end = gap.start + gap.count * period;
    return gap;
}

static void fill_within_runs(gap_vec *gaps, struct shortfall shortfall)
{
    stretch_vec stretches = {0};
    gap_vec unbroken = {0};
    uint64_t before = 0;
    vec_for_each (run, shortfall.runs) {
        uint64_t length = MAX(MIN(run->end, shortfall.end), run->start) - run->start;
        vec_push(&stretches,
                 (struct stretch){.start = run->start, .length = length, .before = before});
        before += length;
    }
    vec_for_each (time, shortfall.times)
        *time = time_on_cpu(&stretches, *time);
    shortfall.start = time_on_cpu(&stretches, shortfall.start);
    shortfall.last_sample = time_on_cpu(&stretches, shortfall.last_sample);
    shortfall.end = before;
    fill_unbroken(&unbroken, shortfall);
    vec_for_each (gap, &unbroken)
        spread_over_runs(gaps, on_the_beat(*gap, &shortfall), &stretches);
    vec_free(&unbroken);
    vec_free(&stretches);
}

void fill_gaps(gap_vec *gaps, struct shortfall shortfall)
{
    gaps->count = 0;
    vec_sort(shortfall.times, rising);
    (shortfall.runs ? fill_within_runs : fill_unbroken)(gaps, shortfall);
}
