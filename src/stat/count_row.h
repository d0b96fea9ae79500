/* One row of a count table: an event, summed over one scope. */
#pragma once

#include "events/event.h"

enum aggregation { PER_NOTHING, PER_CPU, PER_CORE, PER_DIE, PER_SOCKET, PER_NODE, PER_THREAD };

/* A series of measurements. A zeroed one is empty. */
struct spread {
    uint64_t count;
    double mean, squares;
};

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

static inline bool row_is_counted(const struct count_row *row)
{
    return row->value.count > 0;
}

/* The share of the time that it was on a counter. */
static inline double row_running_percent(const struct count_row *row)
{
    return row->enabled_ns.mean > 0 ? 100 * row->running_ns.mean / row->enabled_ns.mean : 100;
}
