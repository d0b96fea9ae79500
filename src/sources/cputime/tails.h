/* A task's clock event starts a fresh period on each CPU, so no sample stands for the last part of
 * its life: its tail, which for a short task is all of it. This finds a tail among the task's turns
 * on a CPU, and tells how much of it the fine sampler has seen. */
#pragma once

#include "base/vec.h"

struct interval {
    uint64_t start, end; /* UINT64_MAX until it has ended */
    int cpu;
};

typedef VEC(struct interval) interval_vec;

struct fine_hit {
    uint64_t time, period;
};

/* Only the latest runs and hits are kept. A zeroed one is empty. */
struct run_history {
    interval_vec runs;
    VEC(struct fine_hit) hits;
    uint64_t earlier_ns; /* of the runs that were dropped */
    bool keeps_many;
    uint64_t cpus; /* a bit for each, modulo 64 */
};

/* One CPU's switches come in order. */
void run_history_switch(struct run_history *history, int cpu, uint64_t time, bool leaves);
void run_history_add_hit(struct run_history *history, struct fine_hit hit);
/* The time on a CPU, with any run that is still open ended at `now`. */
uint64_t run_history_total(const struct run_history *history, uint64_t now);
/* Drops the runs that began before `time`, whose ends may have been missed, and sorts the rest. */
void run_history_forget(struct run_history *history, uint64_t time);
void run_history_free(struct run_history *history);

struct bursts {
    VEC(interval_vec) by_cpu; /* the latest */
    uint64_t period;          /* of their samples, on average */
};

struct tail {
    uint64_t start;
    uint64_t exposed_ns; /* how much of it fell into bursts */
    uint64_t hit_ns;     /* the periods of the samples that those took */
};

/* The last `length` of the CPU time that a task had up to `end`. */
struct tail find_tail(struct run_history *history, uint64_t end, uint64_t length,
                      const struct bursts *bursts);
