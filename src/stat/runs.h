/* stat's measuring loop: runs the measurement once or repeatedly, adds up its counts, and stores
 * them for `stat record`. The caller prints them when a hook says that they are due. */
#pragma once

#include "perfdata/destination.h"
#include "stat/count_file.h"

struct run_schedule {
    int repeats;                /* 0 for ever */
    const char *before, *after; /* shell commands, or NULL */
    bool sync;
    int interval_ms, interval_count, timeout_ms;
};

/* A hook that returns false ends the runs. */
struct run_hooks {
    void *context;
    void (*on_read)(void *context);                          /* `counts` is new */
    bool (*on_interval)(void *context, struct error *error); /* `interval` is due */
    bool (*on_totals)(void *context, struct error *error);   /* `totals` and `regions` are due */
    /* Called at once, since a command that was started may run on for long. */
    void (*on_failure)(void *context, const struct error *error);
};

struct run_options {
    struct measurement_options measurement; /* its regions' table is set here */
    struct run_schedule schedule;
    struct table_options table;
    const char *recording;     /* the file of `stat record`, or NULL */
    char *const *command_line; /* uncork's own, for that file */
    int failure_status;        /* the exit status for a failure of uncork's own */
    const struct notes *notes;
    struct run_hooks hooks;
};

struct stat_runs {
    struct run_options options;

    /* For the hooks to read. */
    struct counts counts;
    struct count_table totals, interval;
    struct region_table regions;
    struct output title;    /* what the totals were measured on */
    struct cpu_times times; /* of the latest run in the totals */

    bool has_unreported_runs;
    struct destination destination;
    struct count_writer file;

    /* Of the present run. */
    struct measurement measurement;
    struct counting counting;
    struct counts previous;
    int intervals;
};

/* Returns the exit status: that of the first run that failed. `runs` is valid in the hooks only. */
int stat_runs_perform(struct stat_runs *runs, const struct run_options *options);
