/* Estimates the typical value of a series of runs, and the change between two series.
 *
 * Every interval is a confidence sequence: it holds for all lengths of the series at once. The
 * caller may therefore check it after each run and stop at any time, which would invalidate an
 * ordinary confidence interval. */
#pragma once

#include "base/vec.h"

typedef VEC(double) series;

struct estimate {
    double value;
    double low, high; /* infinite for too few runs */
};

/* `risk` is the chance that an interval ever misses, such as 0.05. */

/* The geometric mean, which a stalled run moves little; the arithmetic one if there is a zero. */
struct estimate estimate_typical(const series *runs, double risk);

struct estimated_change {
    struct estimate estimate; /* 0.2 for a fifth more */
    bool is_absolute;         /* a zero rules out ratios, so it is a difference */
};

/* The series are as long as each other, and runs of one index were made together. */
struct estimated_change estimate_change(const series *from, const series *to, double risk);

struct series_summary {
    double least, median, most, mean;
    double low_fence, high_fence; /* a run beyond them is an outlier */
    size_t outliers;
};

struct series_summary series_summarise(const series *runs);

static inline bool is_outlier(const struct series_summary *summary, double value)
{
    return value < summary->low_fence || value > summary->high_fence;
}
