/* Runs stat's measurements, and prints and stores their counts. */
#pragma once

#include "cli/stat_settings.h"
#include "perfdata/destination.h"
#include "stat/count_file.h"

struct stat_run {
    struct invocation *invocation;
    struct stat_settings *settings;
    struct event_list events;
    struct output out, log;
    struct stat_printer printer;
    struct count_table totals, interval;
    struct region_table regions;
    struct output title;
    struct cpu_times times; /* of the latest run in the totals */
    bool has_explained, has_unprinted_runs;

    /* Of `stat record`. */
    struct destination destination;
    struct count_writer file;

    /* Of the present run. */
    struct measurement measurement;
    struct counting counting;
    struct counts counts, previous;
    int intervals;
};

/* Returns the exit status: that of the first run that failed. */
int stat_run_all(struct stat_run *run);
/* Prints the error, and returns the status for a failure of uncork's own. */
int stat_fail(const struct stat_run *run, const struct error *error);
