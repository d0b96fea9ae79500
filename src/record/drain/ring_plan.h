/* How large the rings can be. They are locked memory, of which an ordinary user gets half a
 * megabyte for each CPU and a little more for the whole process. */
#pragma once

#include "events/event.h"
#include "host/host.h"

struct ring_demand {
    size_t cpus;
    size_t sample_rings; /* on each CPU: forward, overwriting, or both */
    double bytes_a_second;
    bool is_steady;    /* only clocks sample, so that rate is never exceeded */
    size_t stack_copy; /* the largest */
    size_t given_size; /* 0 to have one chosen */
};

/* The sizes of one CPU's rings. */
struct ring_plan {
    size_t samples, tracker;
    size_t watermark; /* the bytes of samples that wake the reader */
};

struct ring_demand ring_demand_of(const struct event_list *events, size_t cpus, size_t given_size);
/* What this process may lock once it has raised its limit, if the user has no other rings. */
uint64_t lockable_memory(const struct host *host, size_t cpus);
void raise_lock_limit(void);

/* The best plan within the budget, or else the smallest. */
struct ring_plan ring_plan_for(const struct ring_demand *demand, uint64_t budget);
uint64_t ring_plan_memory(const struct ring_demand *demand, struct ring_plan plan);
