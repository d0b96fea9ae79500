/* Prints counts as `perf stat` does: for people, as separated values, or as JSON. */
#pragma once

#include "stat/count_table.h"

enum stat_format { STAT_TEXT, STAT_CSV, STAT_JSON };

struct stat_printer {
    struct output *out;
    enum stat_format format;
    const char *separator;               /* of CSV's fields */
    char thousands[8], decimal_point[8]; /* for text; "" for none, and for "." */
    const char *title;                   /* what was measured: "'ls -l'" */

    bool metrics_only;
    bool hides_zeros;
    bool shows_spread;
    bool lists_runs;
    bool clears_screen; /* before each interval */
    bool marks_summary; /* in CSV, with "summary" where intervals have their time */

    unsigned intervals; /* printed so far */
};

void stat_print_interval(struct stat_printer *printer, const struct count_table *table);
/* `times` are the command's, or NULL. */
void stat_print_totals(struct stat_printer *printer, const struct count_table *table,
                       const struct cpu_times *times);
