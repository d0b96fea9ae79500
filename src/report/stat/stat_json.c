/* Counts as JSON, an object on each line: -j. */
#include "report/stat/stat_style.h"

static void start_line(const struct stat_page *page, const struct count_row *row)
{
    struct json *json = page->json;
    const struct count_scope *scope = row->scope;
    json_object(json, NULL);
    if (page->is_interval) {
        json_value(json, "interval");
        put_interval_time(page, 0);
    }
    if (scope->kind == PER_THREAD)
        json_string_format(json, "thread", "%s-%d", scope->label, (int)scope->order);
    else if (scope->kind == PER_CPU)
        json_string_format(json, "cpu", "%d", (int)scope->order);
    else if (scope->kind != PER_NOTHING)
        json_string(json, aggregation_name(scope->kind), scope->label);
    if (aggregation_spans_cpus(page->table->options.aggregation))
        json_unsigned(json, "aggregate-number", row->cpu_count);
    if (page->has_no_metrics)
        json_string(json, "metric-value", "none");
}

static void put_count(const struct stat_page *page, const struct count_row *row)
{
    struct json *json = page->json;
    if (row_excuse(row))
        json_string(json, "counter-value", row_excuse(row));
    else
        json_string_format(json, "counter-value", "%f", row->value.mean);
    json_string(json, "unit", row->event->unit);
    json_string(json, "event", row->name);
    if (page->has_cgroups)
        json_string(json, "cgroup", row->event->cgroup ? row->event->cgroup : "");
    if (page->printer->shows_spread)
        json_rounded(json, "variance", spread_percent(&row->value), 2);
    json_rounded(json, "event-runtime", row->running_ns.mean, 0);
    json_rounded(json, "pcnt-running", row_running_percent(row), 2);
    struct metric metric = metric_for_display(row->metric);
    json_string_format(json, "metric-value", "%f", metric.known ? metric.value : 0);
    json_string(json, "metric-unit", metric.known ? metric.unit : "");
}

static void put_metric(const struct stat_page *page, const struct metric_column *column,
                       const struct metric *metric)
{
    json_key(page->json, column->heading);
    if (metric->known)
        json_string_format(page->json, NULL, "%.*f", metric->decimals, metric->value);
    else
        json_string(page->json, NULL, "none");
}

static void end_line(const struct stat_page *page)
{
    json_end(page->json);
}

const struct stat_style stat_json_style = {
    .start_line = start_line,
    .count = put_count,
    .metric = put_metric,
    .end_line = end_line,
};
