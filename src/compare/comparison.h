/* The runs of several commands, and what they show. Each later command is set against the first. */
#pragma once

#include "base/arena.h"
#include "compare/estimate.h"

#define CONFIDENCE_PERCENT 95
/* Fewer give no interval. */
#define LEAST_ROUNDS 3

enum metric_unit { UNIT_SECONDS, UNIT_BYTES, UNIT_COUNT };

struct metric_name {
    const char *name;
    enum metric_unit unit;
};

struct contender {
    const char *command;
    const char *label; /* the same without its secrets */
    VEC(series) runs;  /* by metric; a value for each round, or NAN if it could not be had */
};

enum comparison_end { END_CLEAR, END_BUDGET, END_ROUNDS, END_INTERRUPTED };

struct comparison {
    VEC(struct contender) contenders;
    VEC(struct metric_name) metrics; /* the first is the time that verdicts are about */
    const char *region;              /* that it is the time of; or NULL */
    bool has_limit;
    double limit; /* the slowdown that passes: 0.05 for 5% */

    size_t rounds;
    double seconds; /* that it all took */
    enum comparison_end end;
    struct arena arena;
};

enum verdict { VERDICT_UNCLEAR, VERDICT_MORE, VERDICT_LESS };

/* Whether every run has a value for it. Ask about no other metric. */
bool comparison_has_metric(const struct comparison *comparison, size_t metric);
struct estimate comparison_typical(const struct comparison *comparison, size_t contender,
                                   size_t metric);
struct estimated_change comparison_change(const struct comparison *comparison, size_t contender,
                                          size_t metric);
/* On which side of `threshold` the whole interval lies. */
enum verdict verdict_of(struct estimate change, double threshold);

/* Whether more rounds would tell nothing of use. */
bool comparison_is_clear(const struct comparison *comparison);
bool comparison_exceeds_limit(const struct comparison *comparison);
void comparison_free(struct comparison *comparison);
