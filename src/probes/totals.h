/* What the probes have counted. They count their hits even where a ring has no room for them. */
#pragma once

#include "probes/plan.h"

struct probe_totals {
    uint64_t entries, hits;
    uint64_t cost_ns;   /* of those hits */
    uint64_t cpu_ns;    /* that the probed threads have used */
    bool was_displaced; /* from the hardware counters */
};

/* The layout of a group's read. */
enum { READ_ENABLED = 1, READ_RUNNING, READ_VALUES };

bool probe_is_entry(const struct probe *probe);
struct probe_totals probe_totals_read(const struct probe_plan *plan, const int *leaders,
                                      size_t leader_count);

/* The part of the program's CPU time that went on probes between two reads, from 0 to 1. That time
 * is taken to be at least `least_ns`. */
double probe_totals_share(const struct probe_totals *before, const struct probe_totals *after,
                          uint64_t least_ns);
