/* Counts for people. The columns are perf's, since scripts read these too. */
#include "base/clock.h"
#include "base/escape.h"
#include "report/stat/stat_style.h"

#include <math.h>
#include <stdio.h>

#define VALUE_WIDTH 18
#define NAME_WIDTH 32
#define CGROUP_WIDTH 16
#define METRIC_WIDTH 38
#define LEAST_COLUMN_WIDTH 20

static const int label_widths[] = {
    [PER_CPU] = 7, [PER_CORE] = 18, [PER_DIE] = 12, [PER_SOCKET] = 6, [PER_NODE] = 6,
};

static void put_number(const struct stat_page *page, double value, int decimals, int width)
{
    const struct stat_printer *printer = page->printer;
    char digits[400];
    snprintf(digits, sizeof digits, "%.*f", decimals, value);
    size_t whole = strcspn(digits, ".");
    size_t separators = *printer->thousands ? (whole - 1) / 3 : 0;
    put_repeated(page->out, ' ', width - (int)(strlen(digits) + separators));
    for (size_t i = 0; i < whole; i++) {
        put_text(page->out, i && (whole - i) % 3 == 0 ? printer->thousands : "");
        put_char(page->out, digits[i]);
    }
    if (digits[whole])
        put_format(page->out, "%s%s", *printer->decimal_point ? printer->decimal_point : ".",
                   digits + whole + 1);
}

static void put_scope(const struct stat_page *page, const struct count_row *row)
{
    const struct count_scope *scope = row->scope;
    if (scope->kind == PER_THREAD) {
        put_name(page->out, scope->label, 16);
        put_format(page->out, "-%-7d ", (int)scope->order);
    } else if (scope->kind != PER_NOTHING) {
        put_padded(page->out, scope->label, -label_widths[scope->kind]);
        put_text(page->out, scope->kind == PER_CPU ? "" : " ");
    }
    if (aggregation_spans_cpus(page->table->options.aggregation))
        put_format(page->out, "%4u ", row->cpu_count);
}

static void start_line(const struct stat_page *page, const struct count_row *row)
{
    if (page->is_interval) {
        put_interval_time(page, 6);
        put_char(page->out, ' ');
    }
    put_scope(page, row);
}

static void put_metric_comment(const struct stat_page *page, struct metric metric)
{
    if (!metric.known) {
        put_repeated(page->out, ' ', METRIC_WIDTH);
        return;
    }
    put_text(page->out, " # ");
    put_number(page, metric.value, metric.decimals, metric.decimals == 3 ? 8 : 7);
    put_text(page->out, metric.is_percentage ? "% " : metric.decimals == 3 ? " " : "  ");
    put_padded(page->out, metric.unit, -(METRIC_WIDTH - (int)strlen(" # 1234.567 ")));
}

static void put_spread(const struct stat_page *page, const struct spread *spread)
{
    if (spread_percent(spread) > 0)
        put_format(page->out, "  ( +-%6.2f%% )", spread_percent(spread));
}

static void put_count(const struct stat_page *page, const struct count_row *row)
{
    struct output *out = page->out;
    if (row_excuse(row))
        put_padded(out, row_excuse(row), VALUE_WIDTH);
    else
        put_number(page, row->value.mean, row_decimals(row), VALUE_WIDTH);
    put_char(out, ' ');
    put_name(out, row->event->unit, -page->unit_width);
    put_char(out, ' ');
    put_name(out, row->name, -NAME_WIDTH);
    if (page->has_cgroups) {
        put_char(out, ' ');
        put_name(out, row->event->cgroup ? row->event->cgroup : "", -CGROUP_WIDTH);
    }
    put_metric_comment(page, metric_for_display(row->metric));
    put_spread(page, &row->value);
    if (row->running_ns.mean < row->enabled_ns.mean)
        put_format(out, "  (%.2f%%)", row_running_percent(row));
}

static int column_width(const struct metric_column *column)
{
    return MAX(name_width(column->heading) + 2, LEAST_COLUMN_WIDTH);
}

static void put_metric(const struct stat_page *page, const struct metric_column *column,
                       const struct metric *metric)
{
    if (metric->known)
        put_number(page, metric->value, metric->decimals, column_width(column));
    else
        put_padded(page->out, "-", column_width(column));
}

static void put_site_heading(const struct stat_page *page)
{
    enum aggregation kind = page->table->options.aggregation;
    if (kind == PER_THREAD)
        put_format(page->out, "%16s-%-7s ", "comm", "pid");
    else if (kind != PER_NOTHING)
        put_padded(page->out, aggregation_name(kind), -label_widths[kind]);
    if (aggregation_spans_cpus(kind))
        put_text(page->out, " cpus ");
}

static void put_heading(const struct stat_page *page, const metric_column_vec *columns)
{
    struct output *out = page->out;
    if (page->is_interval) {
        put_format(out, "#%15s ", "time");
    } else {
        put_text(out, "\n Performance counter stats for ");
        put_escaped(out, page->printer->title, ESCAPE_TERMINAL);
        if (page->table->elapsed.count > 1)
            put_format(out, " (%llu runs)", (unsigned long long)page->table->elapsed.count);
        put_text(out, ":\n\n");
        if (!columns)
            return;
    }
    put_site_heading(page);
    if (columns) {
        vec_for_each (column, columns)
            put_name(out, column->heading, column_width(column));
    } else {
        put_format(out, "%*s %*s events", VALUE_WIDTH, "counts", page->unit_width, "unit");
    }
    put_char(out, '\n');
}

static void put_runs(const struct stat_page *page, int decimals)
{
    const double percent_a_mark = 5;
    double mean = page->table->elapsed.mean;
    int indent = MAX(VALUE_WIDTH - 2 - decimals, 0);
    put_format(page->out, "%*s# Table of individual measurements:\n", indent, "");
    vec_for_each (time, &page->table->run_times) {
        put_format(page->out, "%*.*f (%+.*f) ", VALUE_WIDTH, decimals, *time, decimals,
                   *time - mean);
        double percent_off = mean > 0 ? fabs(100 * (*time - mean) / mean) : 0;
        put_repeated(page->out, '#', 1 + (int)MIN(percent_off / percent_a_mark, 60));
        put_char(page->out, '\n');
    }
    put_format(page->out, "\n%*s# Final result:\n", indent, "");
}

static void put_mean_time(const struct stat_page *page)
{
    const struct spread *elapsed = &page->table->elapsed;
    double error = spread_error(elapsed);
    int decimals = 2;
    for (double shown = error * 100; shown < 100 && decimals < 9; shown *= 10)
        decimals++; /* until three digits of the error show */
    if (page->printer->lists_runs)
        put_runs(page, decimals);
    put_number(page, elapsed->mean, decimals, VALUE_WIDTH);
    put_text(page->out, " +- ");
    put_number(page, error, decimals, 0);
    put_text(page->out, " seconds time elapsed");
    put_spread(page, elapsed);
    put_char(page->out, '\n');
}

static void put_seconds(const struct stat_page *page, double seconds, const char *what)
{
    put_number(page, seconds, 9, VALUE_WIDTH);
    put_format(page->out, " seconds %s\n", what);
}

static void put_footer(const struct stat_page *page, const struct cpu_times *times)
{
    put_text(page->out, page->table->rows.count ? "\n" : "");
    if (page->table->elapsed.count > 1)
        put_mean_time(page);
    else
        put_seconds(page, page->table->elapsed.mean, "time elapsed");
    put_char(page->out, '\n');
    if (times) {
        put_seconds(page, (double)times->user_ns / NS_PER_S, "user");
        put_seconds(page, (double)times->system_ns / NS_PER_S, "sys");
        put_text(page->out, "\n\n");
    }
}

const struct stat_style stat_text_style = {
    .heading = put_heading,
    .footer = put_footer,
    .start_line = start_line,
    .count = put_count,
    .metric = put_metric,
    .end_line = end_plain_line,
};
