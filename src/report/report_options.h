/* What `report` shows, as text or in the browser. */
#pragma once

#include "report/columns.h"
#include "report/report_tree.h"

struct report_options {
    struct ranking_options ranking;
    struct tree_options tree;
    struct column_choice columns;
    bool as_hierarchy; /* a level for each key */
    bool is_verbose;   /* with the paths of binaries, and an address for each symbol */
    bool quiet;        /* no headings */
    bool relative;     /* shares are of the chosen samples, not of all */
    bool colour;
    const char *separator; /* or NULL */
    double least_percent;
};
