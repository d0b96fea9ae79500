/* The lines of `top`, for a screen and for plain text alike. None ends with a newline. */
#pragma once

#include "base/output.h"
#include "profile/fitted_cells.h"
#include "record/sinks/top_sink.h"

struct top_status {
    uint64_t samples, lost;
    double own_cpu_percent; /* of one CPU, since the last table */
};

/* How a view's rows fit so many columns. It lasts as long as the view stays as it is. */
struct top_layout {
    int columns;
    struct fitted_cells cells;
    struct short_names callers;
};

/* With 0 columns, no name is shortened. Only the first `row_limit` rows are laid out. */
struct top_layout top_layout_of(const struct ranking_options *ranking, const struct top_view *view,
                                size_t row_limit, int columns);
void top_layout_free(struct top_layout *layout);

void put_top_status(struct output *out, const char *event, const struct top_status *status);
void put_top_headings(struct output *out, struct top_layout *layout);
void put_top_row(struct output *out, struct top_layout *layout, const struct top_row *row);
void put_top_caller(struct output *out, struct top_layout *layout, const struct top_caller *caller);

/* A whole table of at most `row_limit` rows, with the main callers under each. */
void print_top_table(struct output *out, const struct top_status *status,
                     const struct ranking_options *ranking, const struct top_view *view,
                     size_t row_limit);
