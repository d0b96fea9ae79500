#include "report/top_text.h"

#include "base/escape.h"

#include <inttypes.h>

#define WIDEST_COLUMN 24
#define CALLERS_IN_TABLE 3

void put_top_status(struct output *out, const char *event, const struct top_status *status)
{
    put_name(out, event, 0);
    put_format(out, ": %" PRIu64 " samples, %" PRIu64 " lost; uncork uses %.1f%% of a CPU",
               status->samples, status->lost, status->own_cpu_percent);
}

static void put_cells(struct output *out, const struct ranking_options *ranking,
                      const struct top_view *view, const char *const *cells)
{
    for (size_t i = 0; i < ranking->key_count; i++) {
        put_text(out, "  ");
        put_name(out, cells ? cells[i] : sort_key_heading(ranking->keys[i]),
                 i + 1 < ranking->key_count ? -MIN(view->widths[i], WIDEST_COLUMN) : 0);
    }
}

void put_top_headings(struct output *out, const struct ranking_options *ranking,
                      const struct top_view *view)
{
    put_text(out, ranking->totals ? "    Self  Children" : "Overhead");
    put_cells(out, ranking, view, NULL);
}

void put_top_row(struct output *out, const struct ranking_options *ranking,
                 const struct top_view *view, const struct top_row *row)
{
    put_format(out, "%7.2f%%", row->self);
    if (ranking->totals)
        put_format(out, "  %7.2f%%", row->total);
    put_cells(out, ranking, view, row->cells);
}

void put_top_caller(struct output *out, const struct top_caller *caller)
{
    put_format(out, "%17.2f%%    from ", caller->percent);
    put_name(out, caller->name, 0);
}

void print_top_table(struct output *out, const struct top_status *status,
                     const struct ranking_options *ranking, const struct top_view *view,
                     size_t row_limit)
{
    put_top_status(out, view->event, status);
    put_char(out, '\n');
    put_top_headings(out, ranking, view);
    put_char(out, '\n');
    for (size_t i = 0; i < MIN(view->rows.count, row_limit); i++) {
        const struct top_row *row = &view->rows.items[i];
        put_top_row(out, ranking, view, row);
        put_char(out, '\n');
        for (size_t caller = 0; caller < MIN(row->callers.count, CALLERS_IN_TABLE); caller++) {
            put_top_caller(out, &row->callers.items[caller]);
            put_char(out, '\n');
        }
    }
    put_char(out, '\n');
}
