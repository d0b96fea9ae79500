/* What the calls of each region added up to, over any number of runs. A zeroed table is empty.
 *
 * To time regions, point a measurement's `regions.table` at one, and look in it after loop_run().
 */
#pragma once

#include "control/mark.h"
#include "regions/regions.h"

struct region_totals {
    const struct region *region;
    uint64_t calls;
    uint64_t total_ns;          /* with recursion counted once */
    u64_vec durations;          /* of each call, in nanoseconds */
    VEC(struct reading) counts; /* by event, if the measurement counts */
    struct {
        uint64_t calls, total_ns;
        size_t duration_count;
        VEC(struct reading) counts;
    } kept;
};

struct region_table {
    struct regions regions;
    VEC(struct region_totals) totals; /* by the region's index; one without calls may be zeroed */
    uint64_t runs, kept_runs;
};

/* Appends the duration of each call of the regions whose paths end in `name`. */
void region_table_durations(const struct region_table *table, const char *name, u64_vec *durations);
/* Adds up those same regions, without their durations. One within another counts only for `calls`.
 * The caller frees `counts`. */
struct region_totals region_table_sum(const struct region_table *table, const char *name);
/* region_table_revert() drops everything added since the last region_table_keep(), such as an
 * interrupted run. */
void region_table_keep(struct region_table *table);
void region_table_revert(struct region_table *table);
void region_table_free(struct region_table *table);

struct duration_summary {
    uint64_t least, median, p99, most;
};

/* Sorts them. A percentile is the least duration that so many calls did not exceed. */
struct duration_summary summarise_durations(u64_vec *durations);
