#include "report/section.h"

#include "base/escape.h"
#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
/* A linker's command line would push the next column out of sight. */
#define WIDEST_COMMAND_LINE 120
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

struct weight section_whole(const struct report_section *section, uint32_t event)
{
    const struct event_totals *totals = &section->totals[event];
    return section->options->relative ? totals->chosen : totals->all;
}

static double percent_of(const struct report_section *section, uint32_t event, enum measure measure,
                         uint64_t value)
{
    bool is_undivided = section->weight->value == VALUE_LATENCY && !measure_is_latency(measure);
    uint64_t whole =
        is_undivided ? section->totals[event].all_undivided : section_whole(section, event).value;
    return 100.0 * (double)value / (double)MAX(whole, 1);
}

bool section_is_below_limit(const struct report_section *section, const struct row_weights *weights)
{
    return percent_of(section, 0, MEASURE_LATENCY_TOTAL, weights->total.value) <
           section->options->least_percent;
}

const char *section_heading(const struct report_section *section, size_t position)
{
    const struct report_options *options = section->options;
    struct column column = section->columns.items[position];
    if (column.is_key)
        return sort_key_heading(column.key);
    bool follows_total = options->ranking.totals && !options->columns.fields.replaces_usual &&
                         !options->columns.by_latency;
    return column.measure == MEASURE_SELF && follows_total ? "Self"
                                                           : measure_heading(column.measure);
}

static int width_to_fit(const struct report_section *section, size_t position)
{
    struct column column = section->columns.items[position];
    if (!column.is_key)
        return measure_is_share(column.measure) ? PERCENT_WIDTH : NUMBER_WIDTH;
    size_t index = ranking_key_index(&section->options->ranking, column.key);
    int widest = (int)strlen(sort_key_heading(column.key));
    for (size_t i = 0; i < section->row_count; i++) {
        int width = name_width(section->rows[i].cells[index]);
        widest = MAX(widest, width);
    }
    return column.key == SORT_COMMAND_LINE ? MIN(widest, WIDEST_COMMAND_LINE) : widest;
}

static struct column_list with_estimates(struct column_list usual)
{
    struct column_list list = {0};
    for (size_t i = 0; i < usual.count; i++) {
        if (usual.items[i].is_key || !measure_is_share(usual.items[i].measure)) {
            column_list_add(&list, (struct column){.measure = MEASURE_ESTIMATE});
            column_list_add(&list, (struct column){.measure = MEASURE_ERROR});
        }
        column_list_add(&list, usual.items[i]);
    }
    return list;
}

void section_lay_out(struct report_section *section)
{
    const struct report_options *options = section->options;
    section->columns = columns_shown(&options->columns, &options->ranking);
    if (value_is_of_heap(section->weight->value) && !options->columns.fields.replaces_usual)
        section->columns = with_estimates(section->columns);
    for (size_t i = 0; i < section->columns.count; i++)
        section->widths[i] = options->columns.widths[i] ?: width_to_fit(section, i);
}

static const char *format_share(struct formatted_share *last, double percent)
{
    if (!*last->text || last->percent != percent)
        snprintf(last->text, sizeof last->text, " %.2f%%", last->percent = percent);
    return last->text;
}

void put_section_measure(struct report_section *section, size_t position,
                         const struct row_weights *weights)
{
    enum measure measure = section->columns.items[position].measure;
    int width = section->widths[position];
    bool is_share = measure_is_share(measure);
    for (uint32_t event = 0; event < section->event_count; event++) {
        uint64_t value = measure_of(&weights[event], measure);
        double percent = percent_of(section, event, measure, value);
        char number[32];
        const char *text = number;
        if (is_share)
            text = format_share(&section->last_shares[measure], percent);
        else if (measure >= MEASURE_ESTIMATE && section->weight->type.unit == UNIT_BYTES &&
                 !section->options->separator)
            snprintf(number, sizeof number, " %.30s", format_size(value).text);
        else
            snprintf(number, sizeof number, " %" PRIu64, value);

        bool coloured = section->options->colour && is_share && percent > WARM_PERCENT;
        if (coloured)
            put_text(section->out, percent >= HOT_PERCENT ? "\033[31m" : "\033[32m");
        put_padded(section->out, text, section->options->separator ? -width : width);
        if (coloured)
            put_text(section->out, "\033[m");
    }
}

/* Returns the start of the text as it is shown, for the caller to free. */
static char *cut_to_width(const char *text, int width)
{
    struct output shown = output_to_memory();
    put_escaped(&shown, text, ESCAPE_TERMINAL);
    char *start = (char *)output_text(&shown);
    char *end = start;
    for (int count = 0; *end && ((*end & 0xc0) == 0x80 || count++ < width);)
        end++;
    *end = 0;
    return start;
}

void put_section_cell(const struct report_section *section, size_t position, const char *text)
{
    const char *separator = section->options->separator;
    int width = section->widths[position];
    int padding = position + 1 < section->columns.count ? -width : 0;
    bool has_fixed_width = section->options->columns.widths[position];
    if (!separator && !has_fixed_width) {
        put_name(section->out, text, padding);
        return;
    }
    char *copy = has_fixed_width ? cut_to_width(text, width) : xstrdup(text);
    /* As in perf, a separator within a name becomes dots, so that the fields can still be split. */
    for (char *at = copy; separator && (at = strstr(at, separator)); at += strlen(separator))
        memset(at, '.', strlen(separator));
    put_name(section->out, copy, padding);
    free(copy);
}

void put_section_tree(struct report_section *section, const struct row *row)
{
    if (section->options->ranking.trees)
        print_row_tree(section->out, section->ranking, row, section_whole(section, 0).value,
                       &section->options->tree, &section->tree);
}
