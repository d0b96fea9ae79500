#include "sources/cputime/tails.h"

#define KEPT ((size_t)32)
#define MANY_KEPT ((size_t)1024)

static int by_start(const void *a, const void *b)
{
    return COMPARE(((const struct interval *)a)->start, ((const struct interval *)b)->start);
}

static uint64_t overlap(struct interval a, struct interval b)
{
    uint64_t start = MAX(a.start, b.start);
    return MAX(MIN(a.end, b.end), start) - start;
}

static uint64_t length_until(struct interval run, uint64_t now)
{
    return overlap(run, (struct interval){.end = now});
}

void run_history_forget(struct run_history *history, uint64_t time)
{
    interval_vec *runs = &history->runs;
    size_t kept = 0;
    vec_for_each (run, runs)
        if (run->start >= time)
            runs->items[kept++] = *run;
    runs->count = kept;
    vec_sort(runs, by_start);
}

static void drop_early_runs(struct run_history *history)
{
    interval_vec *runs = &history->runs;
    size_t kept = history->keeps_many ? MANY_KEPT : KEPT;
    if (runs->count < 2 * kept)
        return;
    size_t dropped = runs->count - kept;
    vec_sort(&history->runs, by_start);
    for (size_t i = 0; i < dropped; i++)
        history->earlier_ns += length_until(runs->items[i], runs->items[i + 1].start);
    memmove(runs->items, runs->items + dropped, kept * sizeof *runs->items);
    runs->count = kept;
}

void run_history_switch(struct run_history *history, int cpu, uint64_t time, bool leaves)
{
    interval_vec *runs = &history->runs;
    if (!leaves) {
        history->cpus |= BIT((unsigned)cpu % 64);
        vec_push(runs, (struct interval){.start = time, .end = UINT64_MAX, .cpu = cpu});
        return;
    }
    for (size_t i = runs->count; i--;) {
        if (runs->items[i].cpu == cpu && runs->items[i].end == UINT64_MAX) {
            runs->items[i].end = time;
            break;
        }
    }
    drop_early_runs(history);
}

void run_history_add_hit(struct run_history *history, struct fine_hit hit)
{
    if (history->hits.count == 2 * KEPT) {
        memcpy(history->hits.items, history->hits.items + KEPT, KEPT * sizeof hit);
        history->hits.count = KEPT;
    }
    vec_push(&history->hits, hit);
}

uint64_t run_history_total(const struct run_history *history, uint64_t now)
{
    uint64_t total = history->earlier_ns;
    vec_for_each (run, &history->runs)
        total += length_until(*run, now);
    return total;
}

void run_history_free(struct run_history *history)
{
    vec_free(&history->runs);
    vec_free(&history->hits);
}

/* Adds the parts of the runs that fell both into a burst and into `part`. */
static void expose(struct tail *tail, const struct run_history *history, struct interval part,
                   const struct bursts *bursts)
{
    vec_for_each (run, &history->runs) {
        struct interval within = {.start = MAX(run->start, part.start),
                                  .end = MIN(run->end, part.end)};
        if (within.start >= within.end)
            continue;
        vec_for_each (burst, &bursts->by_cpu.items[run->cpu]) {
            uint64_t shared = overlap(within, *burst);
            uint64_t start = MAX(within.start, burst->start);
            if (!shared)
                continue;
            tail->exposed_ns += shared;
            vec_for_each (hit, &history->hits)
                tail->hit_ns += hit->time > start && hit->time <= start + shared ? hit->period : 0;
        }
    }
}

/* What its hits could add up to: the fine timer has a tail too, of half a period on average. */
static uint64_t reachable(uint64_t exposed_ns, uint64_t period)
{
    return exposed_ns >= period ? exposed_ns - period / 2 : exposed_ns * exposed_ns / (2 * period);
}

struct tail find_tail(struct run_history *history, uint64_t end, uint64_t length,
                      const struct bursts *bursts)
{
    struct tail tail = {.start = end};
    struct tail before = {0};
    vec_sort(&history->runs, by_start);
    for (size_t i = history->runs.count; length && i--;) {
        struct interval run = history->runs.items[i];
        uint64_t taken = MIN(length_until(run, tail.start), length);
        tail.start = MIN(run.end, tail.start) - taken;
        length -= taken;
    }
    expose(&before, history, (struct interval){.end = tail.start}, bursts);
    expose(&tail, history, (struct interval){.start = tail.start, .end = end}, bursts);
    tail.exposed_ns = reachable(before.exposed_ns + tail.exposed_ns, bursts->period) -
                      reachable(before.exposed_ns, bursts->period);
    return tail;
}
