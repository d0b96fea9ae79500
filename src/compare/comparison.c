#include "compare/comparison.h"

#include <math.h>

#define RISK (1 - CONFIDENCE_PERCENT / 100.0)
/* Times are not quite log-normal, which matters most for the first few. */
#define LEAST_ROUNDS_TO_STOP 10
/* A change is precise enough once its uncertainty is within this fraction of it, or below this
 * absolute amount. */
#define WANTED_PRECISION 0.25
#define NEGLIGIBLE_CHANGE 0.01

static const series *runs_of(const struct comparison *comparison, size_t contender, size_t metric)
{
    return &comparison->contenders.items[contender].runs.items[metric];
}

bool comparison_has_metric(const struct comparison *comparison, size_t metric)
{
    vec_for_each (contender, &comparison->contenders)
        vec_for_each (value, &contender->runs.items[metric])
            if (isnan(*value))
                return false;
    return true;
}

struct estimate comparison_typical(const struct comparison *comparison, size_t contender,
                                   size_t metric)
{
    return estimate_typical(runs_of(comparison, contender, metric), RISK);
}

/* The risk is divided among the commands, so that adding commands causes no more false alarms. */
struct estimated_change comparison_change(const struct comparison *comparison, size_t contender,
                                          size_t metric)
{
    return estimate_change(runs_of(comparison, 0, metric), runs_of(comparison, contender, metric),
                           RISK / (double)(comparison->contenders.count - 1));
}

enum verdict verdict_of(struct estimate change, double threshold)
{
    return change.low > threshold    ? VERDICT_MORE
           : change.high < threshold ? VERDICT_LESS
                                     : VERDICT_UNCLEAR;
}

static bool is_settled(const struct comparison *comparison, struct estimate change)
{
    if (comparison->has_limit)
        return verdict_of(change, comparison->limit) != VERDICT_UNCLEAR;
    double margin = (change.high - change.low) / 2;
    return margin <= NEGLIGIBLE_CHANGE || margin <= WANTED_PRECISION * fabs(change.value);
}

bool comparison_is_clear(const struct comparison *comparison)
{
    bool is_clear = comparison->rounds >= LEAST_ROUNDS_TO_STOP;
    for (size_t i = 1; is_clear && i < comparison->contenders.count; i++)
        is_clear = is_settled(comparison, comparison_change(comparison, i, 0).estimate);
    return is_clear;
}

bool comparison_exceeds_limit(const struct comparison *comparison)
{
    for (size_t i = 1; comparison->has_limit && i < comparison->contenders.count; i++)
        if (verdict_of(comparison_change(comparison, i, 0).estimate, comparison->limit) ==
            VERDICT_MORE)
            return true;
    return false;
}

void comparison_free(struct comparison *comparison)
{
    vec_for_each (contender, &comparison->contenders) {
        vec_for_each (runs, &contender->runs)
            vec_free(runs);
        vec_free(&contender->runs);
    }
    vec_free(&comparison->contenders);
    vec_free(&comparison->metrics);
    arena_free(&comparison->arena);
}
