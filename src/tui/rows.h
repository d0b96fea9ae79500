/* Draws the lines of an outline as the columns of a report. */
#pragma once

#include "profile/fitted_cells.h"
#include "report/report.h"
#include "tui/outline.h"
#include "tui/search.h"

/* The caller sets `outline` and `options`, and gives `text` a memory output to use as scratch. */
struct row_painter {
    const struct outline *outline;
    const struct report_options *options;
    struct output text;
    uint64_t whole; /* the period that shares are taken of */
    struct fitted_cells cells;
    struct short_names site_names;
    int columns; /* that the cells are laid out for */
};

/* Measures the columns; call it when the ranking has changed. */
void rows_measure(struct row_painter *painter);
void rows_free(struct row_painter *painter);
/* Names are shortened to fit, unless the pen is scrolled sideways. The heading comes first. */
void rows_draw_heading(struct row_painter *painter, struct pen *pen);
void rows_draw_line(struct row_painter *painter, const struct outline_line *line, struct pen *pen);
bool rows_line_matches(struct row_painter *painter, const struct outline_line *line,
                       const struct search *search);
