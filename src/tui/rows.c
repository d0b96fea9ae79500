#include "tui/rows.h"

#include <inttypes.h>
#include <limits.h>

/* Lines are indented by at most this part of the screen, or their names would have no room. */
#define INDENT_DIVISOR 5

static void forget_names(struct row_painter *painter)
{
    fitted_cells_free(&painter->cells);
    short_names_free(&painter->site_names);
}

void rows_measure(struct row_painter *painter)
{
    const struct ranking *ranking = painter->outline->ranking;
    forget_names(painter);
    painter->columns = 0;
    painter->cells = fitted_cells_for(&ranking->options);
    vec_for_each (row, &ranking->rows)
        fitted_cells_add(&painter->cells, row->cells);
}

void rows_free(struct row_painter *painter)
{
    forget_names(painter);
    vec_free(&painter->text.buffer);
}

/* NULL cells are the headings. */
static void draw_cells(struct row_painter *painter, const char *const *cells, struct pen *pen)
{
    const struct ranking_options *ranking = painter->cells.ranking;
    enum style style = cells ? STYLE_PLAIN : STYLE_HEADING;
    for (size_t key = 0; key < ranking->key_count; key++) {
        const char *text = cells ? fitted_cell(&painter->cells, key, cells[key])
                                 : sort_key_heading(ranking->keys[key]);
        pen_format(pen, style, "%*s", CELL_SPACING, "");
        if (key + 1 < ranking->key_count)
            pen_cell(pen, style, text, painter->cells.columns[key].width);
        else
            pen_text(pen, style, text);
    }
}

void rows_draw_heading(struct row_painter *painter, struct pen *pen)
{
    const struct report_options *options = painter->options;
    painter->columns = pen->skip ? INT_MAX : pen->end;
    pen_format(pen, STYLE_HEADING, " %s%s%s",
               options->ranking.totals ? "Children    Self" : "Overhead",
               options->columns.show_samples ? "  Samples" : "",
               options->columns.show_period ? "        Period" : "");
    fitted_cells_lay_out(&painter->cells, painter->columns - pen->column);
    draw_cells(painter, NULL, pen);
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

static void draw_row(struct row_painter *painter, const struct outline_line *line, struct pen *pen)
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
    draw_cells(painter, row->cells, pen);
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
    pen_format(pen, STYLE_PLAIN, "%*s", 1 + MIN((int)line->depth, pen->end / INDENT_DIVISOR), "");
    draw_marker(painter, line, pen);
    draw_percent(painter, outline_node(painter->outline, line)->total, pen);
    pen_format(pen, STYLE_ASIDE, " %s ", words[line->direction][has_place]);
    const char *suffix = site->is_inlined ? " (inlined)" : site->in_kernel ? " [k]" : "";
    if (!painter->site_names.names.values.count)
        add_site_names(&painter->site_names, painter->outline->ranking);
    int room = painter->columns - pen->column - (int)strlen(suffix);
    pen_text(pen, STYLE_PLAIN,
             short_name_within(&painter->site_names, name_of(painter, line), room));
    pen_text(pen, STYLE_ASIDE, suffix);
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
