/* The changes between two profiles: as a table, as a flame graph, or as a page with both. */
#pragma once

#include "base/output.h"
#include "profile/changes.h"
#include "report/quantity.h"

struct diff_options {
    struct change_options changes;
    double least_percent; /* of either profile, for a function to be listed */
    bool quiet;           /* no headings */
    bool colour;
    int columns;              /* that the text must fit; or 0 */
    struct interner warnings; /* that were said while reading, which the page repeats */
};

void print_diff_text(struct output *out, const struct difference *difference,
                     const struct diff_options *options);
void print_diff_svg(struct output *out, const struct difference *difference,
                    const struct diff_options *options);
void print_diff_html(struct output *out, const struct difference *difference,
                     const struct diff_options *options);

/* What the three share. */
struct change_text {
    struct quantity_text old, new, delta, margin;
};

struct change_text format_change(const struct difference *difference, const struct change *change,
                                 bool is_absolute);
/* The graph without the start of a file. */
void put_diff_graph(struct output *out, const struct difference *difference, bool is_absolute);
