#include "report/top_text.h"

#include "base/escape.h"
#include "base/tty.h"

#include <inttypes.h>
#include <limits.h>

#define CALLER_INDENT 27
#define CALLERS_IN_TABLE 3

static const char *figures_heading(const struct ranking_options *ranking)
{
    return ranking->totals ? "    Self  Children" : "Overhead";
}

struct top_layout top_layout_of(const struct ranking_options *ranking, const struct top_view *view,
                                size_t row_limit, int columns)
{
    struct top_layout layout = {.columns = columns, .cells = fitted_cells_for(ranking)};
    for (size_t i = 0; i < MIN(view->rows.count, row_limit); i++) {
        fitted_cells_add(&layout.cells, view->rows.items[i].cells);
        vec_for_each (caller, &view->rows.items[i].callers)
            short_names_add(&layout.callers, caller->name);
    }
    fitted_cells_lay_out(&layout.cells,
                         columns ? columns - (int)strlen(figures_heading(ranking)) : INT_MAX);
    return layout;
}

void top_layout_free(struct top_layout *layout)
{
    fitted_cells_free(&layout->cells);
    short_names_free(&layout->callers);
}

void put_top_status(struct output *out, const char *event, const struct top_status *status)
{
    put_name(out, event, 0);
    put_format(out, ": %" PRIu64 " samples, %" PRIu64 " lost; uncork uses %.1f%% of a CPU",
               status->samples, status->lost, status->own_cpu_percent);
}

static void put_cells(struct output *out, struct top_layout *layout, const char *const *cells)
{
    const struct ranking_options *ranking = layout->cells.ranking;
    for (size_t i = 0; i < ranking->key_count; i++) {
        put_repeated(out, ' ', CELL_SPACING);
        put_name(out,
                 cells ? fitted_cell(&layout->cells, i, cells[i])
                       : sort_key_heading(ranking->keys[i]),
                 i + 1 < ranking->key_count ? -layout->cells.columns[i].width : 0);
    }
}

void put_top_headings(struct output *out, struct top_layout *layout)
{
    put_text(out, figures_heading(layout->cells.ranking));
    put_cells(out, layout, NULL);
}

void put_top_row(struct output *out, struct top_layout *layout, const struct top_row *row)
{
    put_format(out, "%7.2f%%", row->self);
    if (layout->cells.ranking->totals)
        put_format(out, "  %7.2f%%", row->total);
    put_cells(out, layout, row->cells);
}

void put_top_caller(struct output *out, struct top_layout *layout, const struct top_caller *caller)
{
    put_format(out, "%17.2f%%    from ", caller->percent);
    int room = layout->columns ? layout->columns - CALLER_INDENT : INT_MAX;
    put_name(out, short_name(&layout->callers, caller->name, room), 0);
}

void print_top_table(struct output *out, const struct top_status *status,
                     const struct ranking_options *ranking, const struct top_view *view,
                     size_t row_limit)
{
    struct top_layout layout = top_layout_of(ranking, view, row_limit, terminal_columns(out->fd));
    put_top_status(out, view->event, status);
    put_char(out, '\n');
    put_top_headings(out, &layout);
    put_char(out, '\n');
    for (size_t i = 0; i < MIN(view->rows.count, row_limit); i++) {
        const struct top_row *row = &view->rows.items[i];
        put_top_row(out, &layout, row);
        put_char(out, '\n');
        for (size_t caller = 0; caller < MIN(row->callers.count, CALLERS_IN_TABLE); caller++) {
            put_top_caller(out, &layout, &row->callers.items[caller]);
            put_char(out, '\n');
        }
    }
    put_char(out, '\n');
    top_layout_free(&layout);
}
