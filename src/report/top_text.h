/* The lines of `top`, for a screen and for plain text alike. None ends with a newline. */
#pragma once

#include "base/output.h"
#include "record/sinks/top_sink.h"

struct top_status {
    uint64_t samples, lost;
    double own_cpu_percent; /* of one CPU, since the last table */
};

void put_top_status(struct output *out, const char *event, const struct top_status *status);
void put_top_headings(struct output *out, const struct ranking_options *ranking,
                      const struct top_view *view);
void put_top_row(struct output *out, const struct ranking_options *ranking,
                 const struct top_view *view, const struct top_row *row);
void put_top_caller(struct output *out, const struct top_caller *caller);

/* A whole table of at most `row_limit` rows, with the main callers under each. */
void print_top_table(struct output *out, const struct top_status *status,
                     const struct ranking_options *ranking, const struct top_view *view,
                     size_t row_limit);
