/* Counts as separated values: -x. */
#include "base/escape.h"
#include "report/stat/stat_style.h"

static void put_separator(const struct stat_page *page)
{
    put_text(page->out, page->printer->separator);
}

/* A name that would read as several fields is quoted, as in RFC 4180. */
static void put_field(const struct stat_page *page, const char *name)
{
    struct output escaped = output_to_memory();
    put_escaped(&escaped, name, ESCAPE_TERMINAL);
    const char *text = output_text(&escaped);
    const char *quote = strstr(text, page->printer->separator) || strchr(text, '"') ? "\"" : "";
    put_text(page->out, quote);
    for (; *text; text++)
        put_repeated(page->out, *text, *text == '"' ? 2 : 1);
    put_text(page->out, quote);
    put_separator(page);
    vec_free(&escaped.buffer);
}

static void start_line(const struct stat_page *page, const struct count_row *row)
{
    if (page->is_interval) {
        put_interval_time(page, 0);
        put_separator(page);
    } else if (page->printer->marks_summary) {
        put_field(page, "summary");
    }
    if (row->scope->kind == PER_THREAD) {
        char *thread = xasprintf("%s-%d", row->scope->label, (int)row->scope->order);
        put_field(page, thread);
        free(thread);
    } else if (row->scope->kind != PER_NOTHING) {
        put_field(page, row->scope->label);
    }
    if (aggregation_spans_cpus(page->table->options.aggregation))
        put_format(page->out, "%u%s", row->cpu_count, page->printer->separator);
}

static void put_metric(const struct stat_page *page, const struct metric_column *column,
                       const struct metric *metric)
{
    if (metric->known)
        put_format(page->out, "%.*f", metric->decimals, metric->value);
    put_separator(page);
}

static void put_count(const struct stat_page *page, const struct count_row *row)
{
    const char *separator = page->printer->separator;
    if (row_excuse(row))
        put_text(page->out, row_excuse(row));
    else
        put_format(page->out, "%.*f", row_decimals(row), row->value.mean);
    put_separator(page);
    put_field(page, row->event->unit);
    put_field(page, row->name);
    if (page->has_cgroups)
        put_field(page, row->event->cgroup ? row->event->cgroup : "");
    if (page->printer->shows_spread)
        put_format(page->out, "%.2f%%%s", spread_percent(&row->value), separator);
    put_format(page->out, "%.0f%s%.2f%s", row->running_ns.mean, separator, row_running_percent(row),
               separator);
    struct metric metric = metric_for_display(row->metric);
    put_metric(page, NULL, &metric);
    put_text(page->out, metric.known ? metric.unit : "");
}

static void put_heading(const struct stat_page *page, const metric_column_vec *columns)
{
    enum aggregation kind = page->table->options.aggregation;
    if (!columns)
        return;
    if (page->is_interval)
        put_field(page, "time");
    if (kind != PER_NOTHING)
        put_field(page, kind == PER_THREAD ? "comm-pid" : aggregation_name(kind));
    if (aggregation_spans_cpus(kind))
        put_field(page, "cpus");
    vec_for_each (column, columns)
        put_field(page, column->heading);
    put_char(page->out, '\n');
}

const struct stat_style stat_csv_style = {
    .heading = put_heading,
    .start_line = start_line,
    .count = put_count,
    .metric = put_metric,
    .end_line = end_plain_line,
    .field = put_field,
};
