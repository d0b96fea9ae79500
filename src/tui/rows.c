#include "tui/rows.h"

#include "base/escape.h"

#include <inttypes.h>

/* Deeper lines go no further right, or their names would leave the screen. */
#define DEEPEST_INDENT 24

void rows_measure(struct row_painter *painter)
{
    const struct ranking *ranking = painter->outline->ranking;
    for (size_t key = 0; key < ranking->options.key_count; key++) {
        int width = name_width(sort_key_heading(ranking->options.keys[key]));
        vec_for_each (row, &ranking->rows) {
            int needed = name_width(row->cells[key]);
            width = MAX(width, needed);
        }
        painter->widths[key] = width;
    }
}

/* The last cell takes the rest of the row, and the others must leave it some. */
static void draw_cells(const struct row_painter *painter, const char *const *cells,
                       enum style style, struct pen *pen)
{
    size_t last = painter->outline->ranking->options.key_count - 1;
    for (size_t key = 0; key < last; key++) {
        pen_text(pen, style, "  ");
        pen_cell(pen, style, cells[key],
                 MIN(painter->widths[key], 2 * pen->end / (2 * (int)last + 5)));
    }
    pen_text(pen, style, "  ");
    pen_text(pen, style, cells[last]);
}

void rows_draw_heading(const struct row_painter *painter, struct pen *pen)
{
    const struct report_options *options = painter->options;
    const char *headings[SORT_KEY_COUNT] = {0};
    for (size_t key = 0; key < options->ranking.key_count; key++)
        headings[key] = sort_key_heading(options->ranking.keys[key]);
    pen_format(pen, STYLE_HEADING, " %s%s%s",
               options->ranking.totals ? "Children    Self" : "Overhead",
               options->columns.show_samples ? "  Samples" : "",
               options->columns.show_period ? "        Period" : "");
    draw_cells(painter, headings, STYLE_HEADING, pen);
}

static void draw_percent(const struct row_painter *painter, struct weight weight, struct pen *pen)
{
    double percent = 100.0 * (double)weight.value / (double)MAX(painter->whole, 1);
    pen_format(pen, style_of_percent(percent), "%7.2f%%", percent);
}

static void draw_marker(const struct row_painter *painter, const struct outline_line *line,
                        struct pen *pen)
{
    pen_text(pen, STYLE_PLAIN,
             line->is_open                              ? "-"
             : outline_can_open(painter->outline, line) ? "+"
                                                        : " ");
}

static void draw_row(const struct row_painter *painter, const struct outline_line *line,
                     struct pen *pen)
{
    const struct report_options *options = painter->options;
    const struct row *row = &painter->outline->ranking->rows.items[line->row];
    draw_marker(painter, line, pen);
    if (options->ranking.totals)
        draw_percent(painter, row->weights->total, pen);
    draw_percent(painter, row->weights->self, pen);
    if (options->columns.show_samples)
        pen_format(pen, STYLE_PLAIN, "%9" PRIu64, row->weights->self.samples);
    if (options->columns.show_period)
        pen_format(pen, STYLE_PLAIN, "%14" PRIu64, row->weights->self.value);
    draw_cells(painter, row->cells, STYLE_PLAIN, pen);
}

static const char *name_of(struct row_painter *painter, const struct outline_line *line)
{
    painter->text.buffer.count = 0;
    put_site_name(&painter->text, outline_site(painter->outline, line));
    return output_text(&painter->text);
}

static void draw_branch(struct row_painter *painter, const struct outline_line *line,
                        struct pen *pen)
{
    const struct site *site = outline_site(painter->outline, line);
    bool has_place = line->depth > 1 || ranking_sorts_by(&painter->options->ranking, SORT_SYMBOL);
    const char *words[][2] = {
        [DIRECTION_CALLERS] = {"ends in", "from"}, [DIRECTION_CALLEES] = {"starts in", "calls"}};
    pen_format(pen, STYLE_PLAIN, "%*s", 1 + (int)MIN(line->depth, DEEPEST_INDENT), "");
    draw_marker(painter, line, pen);
    draw_percent(painter, outline_node(painter->outline, line)->total, pen);
    pen_format(pen, STYLE_ASIDE, " %s ", words[line->direction][has_place]);
    pen_text(pen, STYLE_PLAIN, name_of(painter, line));
    pen_text(pen, STYLE_ASIDE, site->is_inlined ? " (inlined)" : site->in_kernel ? " [k]" : "");
}

void rows_draw_line(struct row_painter *painter, const struct outline_line *line, struct pen *pen)
{
    if (line->depth)
        draw_branch(painter, line, pen);
    else
        draw_row(painter, line, pen);
}

bool rows_line_matches(struct row_painter *painter, const struct outline_line *line,
                       const struct search *search)
{
    const struct ranking *ranking = painter->outline->ranking;
    if (line->depth)
        return search_matches(search, name_of(painter, line));
    /* A program's name is in every row, and would match most searches for its functions. */
    bool only_symbols = ranking_sorts_by(&ranking->options, SORT_SYMBOL);
    for (size_t key = 0; key < ranking->options.key_count; key++)
        if ((!only_symbols || ranking->options.keys[key] == SORT_SYMBOL) &&
            search_matches(search, ranking->rows.items[line->row].cells[key]))
            return true;
    return false;
}
