/* The table of `perf report --stdio`. */
#pragma once

#include "report/report_tree.h"

struct report_options {
    struct ranking_options ranking;
    struct tree_options tree;
    bool show_samples, show_period;
    bool quiet;    /* no headings */
    bool relative; /* shares are of the chosen samples, not of all */
    bool colour;
    const char *separator; /* or NULL */
    double least_percent;
};

/* Reads the session to its end. Returns how many samples it chose. */
uint64_t print_report(struct output *out, struct session *session,
                      const struct report_options *options);
