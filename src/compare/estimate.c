#include "compare/estimate.h"

#include <math.h>

/* The inverse variance of the effects, in standard deviations, that the intervals are tuned for.
 * A low one gives an interval from three runs on, and costs little later. */
#define PRIOR_PRECISION 0.05
/* Tukey's "far out". Where runs are nearly all alike, it must also be this far from the median. */
#define FENCE_QUARTILE_RANGES 3
#define FENCE_LEAST_PART 0.05

/* The values that a t-test with a Gaussian mixture over the effect size never rejects. By Ville's
 * inequality, its likelihood ratio passes 1 / risk with at most that chance. */
static struct estimate estimate_mean(const series *values, double risk)
{
    double count = (double)values->count;
    double mean = 0;
    double variance = 0;
    vec_for_each (value, values)
        mean += *value;
    mean /= count;
    vec_for_each (value, values)
        variance += (*value - mean) * (*value - mean) / count;
    double weight = count + PRIOR_PRECISION;
    double bound = pow(risk * risk * PRIOR_PRECISION / weight, 1 / count);
    double room = weight * bound - PRIOR_PRECISION;
    double radius = room > 0 ? sqrt(variance * weight * (1 - bound) / room) : INFINITY;
    return (struct estimate){.value = mean, .low = mean - radius, .high = mean + radius};
}

static bool is_positive(const series *runs)
{
    vec_for_each (value, runs)
        if (*value <= 0)
            return false;
    return true;
}

struct estimate estimate_typical(const series *runs, double risk)
{
    if (!is_positive(runs)) {
        struct estimate mean = estimate_mean(runs, risk);
        mean.low = MAX(mean.low, 0);
        return mean;
    }
    /* Relative to the first, so that equal runs give exactly their value. */
    double unit = runs->count ? runs->items[0] : 1;
    series logarithms = {0};
    vec_for_each (value, runs)
        vec_push(&logarithms, log(*value / unit));
    struct estimate mean = estimate_mean(&logarithms, risk);
    vec_free(&logarithms);
    return (struct estimate){.value = unit * exp(mean.value),
                             .low = unit * exp(mean.low),
                             .high = unit * exp(mean.high)};
}

struct estimated_change estimate_change(const series *from, const series *to, double risk)
{
    bool is_absolute = !is_positive(from) || !is_positive(to);
    series steps = {0};
    for (size_t i = 0; i < from->count; i++)
        vec_push(&steps,
                 is_absolute ? to->items[i] - from->items[i] : log(to->items[i] / from->items[i]));
    struct estimate mean = estimate_mean(&steps, risk);
    vec_free(&steps);
    if (!is_absolute)
        mean = (struct estimate){
            .value = expm1(mean.value), .low = expm1(mean.low), .high = expm1(mean.high)};
    return (struct estimated_change){.estimate = mean, .is_absolute = is_absolute};
}

static int compare_numbers(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

static double quantile(const double *sorted, size_t count, double part)
{
    double place = part * (double)(count - 1);
    double below = sorted[(size_t)place];
    return below + (sorted[(size_t)ceil(place)] - below) * (place - floor(place));
}

struct series_summary series_summarise(const series *runs)
{
    size_t count = runs->count;
    double *sorted = xmemdup(runs->items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_numbers);
    double lower = quantile(sorted, count, 0.25);
    double median = quantile(sorted, count, 0.5);
    double upper = quantile(sorted, count, 0.75);
    double reach = MAX(FENCE_QUARTILE_RANGES * (upper - lower), FENCE_LEAST_PART * median);
    struct series_summary summary = {.least = sorted[0],
                                     .median = median,
                                     .most = sorted[count - 1],
                                     .low_fence = lower - reach,
                                     .high_fence = upper + reach};
    vec_for_each (value, runs) {
        summary.mean += *value;
        summary.outliers += is_outlier(&summary, *value);
    }
    summary.mean /= (double)count;
    free(sorted);
    return summary;
}
