/* For programs: one object, with every run. */
#include "formats/json.h"
#include "report/comparison.h"

#include <math.h>

static void put_estimate(struct json *json, struct estimate estimate)
{
    json_double(json, "value", estimate.value);
    json_double(json, "low", estimate.low);
    json_double(json, "high", estimate.high);
}

static void put_runs(struct json *json, const series *runs)
{
    struct series_summary summary = series_summarise(runs);
    json_double(json, "mean", summary.mean);
    json_double(json, "min", summary.least);
    json_double(json, "median", summary.median);
    json_double(json, "max", summary.most);
    json_break(json, "        ");
    json_array(json, "runs");
    vec_for_each (run, runs)
        json_double(json, NULL, *run);
    json_end(json);
    json_array(json, "outliers");
    for (size_t i = 0; i < runs->count; i++)
        if (is_outlier(&summary, runs->items[i]))
            json_unsigned(json, NULL, i);
    json_end(json);
}

static void put_metric(struct json *json, const struct comparison *comparison, size_t contender,
                       size_t metric)
{
    static const char *const units[] = {
        [UNIT_SECONDS] = "seconds", [UNIT_BYTES] = "bytes", [UNIT_COUNT] = "count"};
    json_break(json, "      ");
    json_object(json, NULL);
    json_string(json, "name", comparison->metrics.items[metric].name);
    json_string(json, "unit", units[comparison->metrics.items[metric].unit]);
    put_estimate(json, comparison_typical(comparison, contender, metric));
    put_runs(json, &comparison->contenders.items[contender].runs.items[metric]);
    if (contender) {
        struct estimated_change change = comparison_change(comparison, contender, metric);
        json_break(json, "        ");
        json_object(json, "change");
        put_estimate(json, change.estimate);
        json_bool(json, "relative", !change.is_absolute);
        json_bool(json, "clear", verdict_of(change.estimate, 0) != VERDICT_UNCLEAR);
        json_end(json);
    }
    json_end(json);
}

static void put_contender(struct json *json, const struct comparison *comparison, size_t contender)
{
    static const char *const verdicts[] = {[VERDICT_UNCLEAR] = "no clear difference",
                                           [VERDICT_MORE] = "slower",
                                           [VERDICT_LESS] = "faster"};
    json_break(json, "    ");
    json_object(json, NULL);
    json_string(json, "command", comparison->contenders.items[contender].label);
    json_string(json, "verdict",
                contender
                    ? verdicts[verdict_of(comparison_change(comparison, contender, 0).estimate, 0)]
                    : "baseline");
    json_array(json, "metrics");
    for (size_t metric = 0; metric < comparison->metrics.count; metric++)
        if (comparison_has_metric(comparison, metric))
            put_metric(json, comparison, contender, metric);
    json_end(json);
    json_end(json);
}

/* Each member of the outer object has a line of its own. */
static struct json *next_line(struct json *json)
{
    json_break(json, "  ");
    return json;
}

void print_comparison_json(struct output *out, const struct comparison *comparison)
{
    static const char *const endings[] = {[END_CLEAR] = "clear",
                                          [END_BUDGET] = "budget",
                                          [END_ROUNDS] = "runs",
                                          [END_INTERRUPTED] = "interrupted"};
    struct json json = json_to(out, JSON_SPACED);
    json_object(&json, NULL);
    json_unsigned(next_line(&json), "version", 1);
    json_double(next_line(&json), "confidence", CONFIDENCE_PERCENT / 100.0);
    json_unsigned(next_line(&json), "runs", comparison->rounds);
    json_rounded(next_line(&json), "seconds", comparison->seconds, 3);
    json_string(next_line(&json), "ended", endings[comparison->end]);
    json_string(next_line(&json), "region", comparison->region);
    json_double(next_line(&json), "limit", comparison->has_limit ? comparison->limit : NAN);
    json_bool(next_line(&json), "above_limit", comparison_exceeds_limit(comparison));
    json_array(next_line(&json), "commands");
    for (size_t i = 0; i < comparison->contenders.count; i++)
        put_contender(&json, comparison, i);
    json_end(next_line(&json));
    json_break(&json, "");
    json_end(&json);
}
