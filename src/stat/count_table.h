/* Counts as they are shown: scaled, summed by CPU, core or thread, and averaged over runs. */
#pragma once

#include "base/map.h"
#include "host/topology.h"
#include "stat/count.h"

enum aggregation { PER_NOTHING, PER_CPU, PER_CORE, PER_DIE, PER_SOCKET, PER_NODE, PER_THREAD };

/* A series of measurements. A zeroed one is empty. */
struct spread {
    uint64_t count;
    double mean, squares;
};

void spread_add(struct spread *spread, double value);
/* The standard error of the mean, and the same as a percentage of the mean. */
double spread_error(const struct spread *spread);
double spread_percent(const struct spread *spread);

/* What a row sums over. */
struct count_scope {
    enum aggregation kind;
    uint64_t order;    /* among those of its kind; a CPU's or a thread's number */
    const char *label; /* "CPU3", "S0-D0-C1", or a thread's name */
    uint32_t number;
};

struct metric {
    const char *unit; /* NULL if the row has no metric */
    double value;
    bool known; /* what it is derived from was counted */
    bool is_percentage;
    bool is_rate; /* a second */
    int decimals;
};

struct count_row {
    const struct event *event;
    const char *name;
    const struct count_scope *scope;
    unsigned cpu_count;
    struct spread value; /* in the event's unit, over the runs that counted it */
    struct spread enabled_ns, running_ns;
    struct metric metric;

    struct {
        double value;
        uint64_t enabled, running;
    } this_run;
};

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

static inline bool row_is_counted(const struct count_row *row)
{
    return row->value.count > 0;
}

/* The share of the time that it was on a counter. */
static inline double row_running_percent(const struct count_row *row)
{
    return row->enabled_ns.mean > 0 ? 100 * row->running_ns.mean / row->enabled_ns.mean : 100;
}
