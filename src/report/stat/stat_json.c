/* Counts as JSON, an object on each line: -j. */
#include "base/escape.h"
#include "report/stat/stat_style.h"

static void put_pair(struct output *out, const char *key, const char *text)
{
    put_format(out, "\"%s\" : \"", key);
    put_escaped(out, text, ESCAPE_JSON);
    put_text(out, "\", ");
}

static void start_line(const struct stat_page *page, const struct count_row *row)
{
    struct output *out = page->out;
    const struct count_scope *scope = row->scope;
    put_char(out, '{');
    if (page->is_interval) {
        put_text(out, "\"interval\" : ");
        put_interval_time(page, 0);
        put_text(out, ", ");
    }
    if (scope->kind == PER_THREAD) {
        char *thread = xasprintf("%s-%d", scope->label, (int)scope->order);
        put_pair(out, "thread", thread);
        free(thread);
    } else if (scope->kind == PER_CPU) {
        put_format(out, "\"cpu\" : \"%d\", ", (int)scope->order);
    } else if (scope->kind != PER_NOTHING) {
        put_pair(out, aggregation_name(scope->kind), scope->label);
    }
    if (aggregation_spans_cpus(page->table->options.aggregation))
        put_format(out, "\"aggregate-number\" : %u, ", row->cpu_count);
    if (page->has_no_metrics)
        put_text(out, "\"metric-value\" : \"none\"");
}

static void put_count(const struct stat_page *page, const struct count_row *row)
{
    struct output *out = page->out;
    if (row_excuse(row))
        put_pair(out, "counter-value", row_excuse(row));
    else
        put_format(out, "\"counter-value\" : \"%f\", ", row->value.mean);
    put_pair(out, "unit", row->event->unit);
    put_pair(out, "event", row->name);
    if (page->has_cgroups)
        put_pair(out, "cgroup", row->event->cgroup ? row->event->cgroup : "");
    if (page->printer->shows_spread)
        put_format(out, "\"variance\" : %.2f, ", spread_percent(&row->value));
    put_format(out, "\"event-runtime\" : %.0f, \"pcnt-running\" : %.2f, ", row->running_ns.mean,
               row_running_percent(row));
    struct metric metric = metric_for_display(row->metric);
    put_format(out, "\"metric-value\" : \"%f\", \"metric-unit\" : \"%s\"",
               metric.known ? metric.value : 0, metric.known ? metric.unit : "");
}

static void put_metric(const struct stat_page *page, const struct metric_column *column,
                       const struct metric *metric, bool first)
{
    put_text(page->out, first ? "\"" : ", \"");
    put_escaped(page->out, column->heading, ESCAPE_JSON);
    if (metric->known)
        put_format(page->out, "\" : \"%.*f\"", metric->decimals, metric->value);
    else
        put_text(page->out, "\" : \"none\"");
}

const struct stat_style stat_json_style = {
    .start_line = start_line,
    .count = put_count,
    .metric = put_metric,
    .line_end = "}\n",
};
