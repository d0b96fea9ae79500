/* For programs: one object, with every run. */
#include "base/escape.h"
#include "report/comparison.h"

#include <math.h>

static void put_string(struct output *out, const char *text)
{
    put_char(out, '"');
    put_escaped(out, text, ESCAPE_JSON);
    put_char(out, '"');
}

static void put_number(struct output *out, const char *before, double number)
{
    put_text(out, before);
    if (isfinite(number))
        put_format(out, "%.12g", number);
    else
        put_text(out, "null");
}

static void put_estimate(struct output *out, struct estimate estimate)
{
    put_number(out, "\"value\": ", estimate.value);
    put_number(out, ", \"low\": ", estimate.low);
    put_number(out, ", \"high\": ", estimate.high);
}

static void put_runs(struct output *out, const series *runs)
{
    struct series_summary summary = series_summarise(runs);
    put_number(out, ", \"mean\": ", summary.mean);
    put_number(out, ", \"min\": ", summary.least);
    put_number(out, ", \"median\": ", summary.median);
    put_number(out, ", \"max\": ", summary.most);
    put_text(out, ",\n        \"runs\": [");
    for (size_t i = 0; i < runs->count; i++)
        put_number(out, i ? ", " : "", runs->items[i]);
    put_text(out, "], \"outliers\": [");
    for (size_t i = 0, found = 0; i < runs->count; i++)
        if (is_outlier(&summary, runs->items[i]))
            put_format(out, "%s%zu", found++ ? ", " : "", i);
    put_char(out, ']');
}

static void put_metric(struct output *out, const struct comparison *comparison, size_t contender,
                       size_t metric)
{
    static const char *const units[] = {
        [UNIT_SECONDS] = "seconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    put_text(out, "\n      {\"name\": ");
    put_string(out, comparison->metrics.items[metric].name);
    put_format(out, ", \"unit\": \"%s\", ", units[comparison->metrics.items[metric].unit]);
    put_estimate(out, comparison_typical(comparison, contender, metric));
    put_runs(out, &comparison->contenders.items[contender].runs.items[metric]);
    if (contender) {
        struct estimated_change change = comparison_change(comparison, contender, metric);
        put_text(out, ",\n        \"change\": {");
        put_estimate(out, change.estimate);
        put_format(out, ", \"relative\": %s, \"clear\": %s}", change.is_absolute ? "false" : "true",
                   verdict_of(change.estimate, 0) == VERDICT_UNCLEAR ? "false" : "true");
    }
    put_char(out, '}');
}

static void put_contender(struct output *out, const struct comparison *comparison, size_t contender)
{
    static const char *const verdicts[] = {[VERDICT_UNCLEAR] = "no clear difference",
                                           [VERDICT_MORE] = "slower",
                                           [VERDICT_LESS] = "faster"};
    put_text(out, "\n    {\"command\": ");
    put_string(out, comparison->contenders.items[contender].command);
    put_format(out, ", \"verdict\": \"%s\", \"metrics\": [",
               contender
                   ? verdicts[verdict_of(comparison_change(comparison, contender, 0).estimate, 0)]
                   : "baseline");
    for (size_t metric = 0; metric < comparison->metrics.count; metric++) {
        if (comparison_has_metric(comparison, metric)) {
            put_repeated(out, ',', metric > 0);
            put_metric(out, comparison, contender, metric);
        }
    }
    put_text(out, "]}");
}

void print_comparison_json(struct output *out, const struct comparison *comparison)
{
    static const char *const endings[] = {[END_CLEAR] = "clear",
                                          [END_BUDGET] = "budget",
                                          [END_ROUNDS] = "runs",
                                          [END_INTERRUPTED] = "interrupted"};
    put_format(out,
               "{\n  \"version\": 1,\n  \"confidence\": %g,\n  \"runs\": %zu,\n"
               "  \"seconds\": %.3f,\n  \"ended\": \"%s\",\n  \"region\": ",
               CONFIDENCE_PERCENT / 100.0, comparison->rounds, comparison->seconds,
               endings[comparison->end]);
    if (comparison->region)
        put_string(out, comparison->region);
    else
        put_text(out, "null");
    put_number(out, ",\n  \"limit\": ", comparison->has_limit ? comparison->limit : NAN);
    put_format(out, ",\n  \"above_limit\": %s,\n  \"commands\": [",
               comparison_exceeds_limit(comparison) ? "true" : "false");
    for (size_t i = 0; i < comparison->contenders.count; i++) {
        put_repeated(out, ',', i > 0);
        put_contender(out, comparison, i);
    }
    put_text(out, "\n  ]\n}\n");
}
