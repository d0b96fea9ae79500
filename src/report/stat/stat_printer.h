/* Where and how stat's counts are printed. */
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
