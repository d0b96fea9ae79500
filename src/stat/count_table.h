/* Counts as they are shown: scaled, summed by CPU, core or thread, and averaged over runs. */
#pragma once

#include "base/map.h"
#include "host/topology.h"
#include "stat/count.h"
#include "stat/count_row.h"

void spread_add(struct spread *spread, double value);
/* The standard error of the mean, and the same as a percentage of the mean. */
double spread_error(const struct spread *spread);
double spread_percent(const struct spread *spread);

struct table_options {
    enum aggregation aggregation;
    bool unscaled;            /* leaves multiplexed counts as they are */
    bool unmerged;            /* a row for each PMU of a family */
    bool core_sum_on_threads; /* shows a percore event's sum on each of the core's CPUs */
    bool scope_by_scope;      /* keeps each CPU's or thread's rows together, not each event's */
};

/* The caller sets `options` and `events`, and `topology` if the rows are aggregated by it. */
struct count_table {
    struct table_options options;
    const struct event_list *events;
    struct topology topology;
    struct map thread_names; /* tid -> string */

    VEC(struct count_row *) rows; /* in the order to print them */
    struct spread elapsed;        /* in seconds */
    VEC(double) run_times;
    uint64_t time_ns; /* of the latest counts */

    VEC(struct count_scope *) scopes;
    struct map sites_by_key, rows_by_key;
    struct arena arena, names;
};

void count_table_name_thread(struct count_table *table, pid_t tid, const char *name);
/* Adds a run, and works out the metrics. */
void count_table_add(struct count_table *table, const struct counts *counts);
/* Makes the table hold only what was added since `previous`, which starts empty and is updated. */
void count_table_show_interval(struct count_table *table, const struct counts *now,
                               struct counts *previous);
/* How many rows in a row, from `first` on, have the same scope. */
size_t count_table_rows_at_scope(const struct count_table *table, size_t first);
/* Forgets the runs. */
void count_table_clear(struct count_table *table);
void count_table_free(struct count_table *table);
