/* Draws the lines of an outline as the columns of a report. */
#pragma once

#include "report/report.h"
#include "tui/outline.h"
#include "tui/search.h"

/* The caller sets `outline` and `options`, and gives `text` a memory output to use as scratch. */
struct row_painter {
    const struct outline *outline;
    const struct report_options *options;
    struct output text;
    uint64_t whole; /* the period that shares are taken of */
    int widths[SORT_KEY_COUNT];
};

/* Measures the columns; call it when the ranking has changed. */
void rows_measure(struct row_painter *painter);
void rows_draw_heading(const struct row_painter *painter, struct pen *pen);
void rows_draw_line(struct row_painter *painter, const struct outline_line *line, struct pen *pen);
bool rows_line_matches(struct row_painter *painter, const struct outline_line *line,
                       const struct search *search);
