/* The changes between two profiles: as a table, or as a flame graph. */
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
/* Takes differences that all have the same old side. */
void print_diff_of_several(struct output *out, const struct difference *differences, size_t count,
                           const struct diff_options *options);

/* What these share. */
extern const char diff_explanation[];

struct change_text {
    struct quantity_text old, new, delta, margin;
};

struct change_text format_change(const struct difference *difference, const struct change *change,
                                 bool is_absolute);
bool change_is_listed(const struct difference *difference, const struct change *change,
                      const struct diff_options *options);
const char *diff_subject(const struct change_options *options);
void put_diff_side(struct output *out, const struct difference *difference, enum side side);
/* The columns of the change, its error and its mark. */
void put_diff_change(struct output *out, const struct change *change,
                     const struct change_text *text, bool colour);
