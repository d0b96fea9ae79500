/* Whole comparisons of simulated commands, to see how often the verdict is wrong. */
#include "compare/comparison.h"

#include "unit.h"

#include <math.h>

static double uniform(uint64_t *seed)
{
    return ((double)(random_u64(seed) >> 11) + 0.5) / 0x1p53;
}

/* Mostly within 10%, but one run in twenty stalls, for up to ten times as long. */
static double noisy_time(double typical, uint64_t *seed)
{
    double normal = sqrt(-2 * log(uniform(seed))) * cos(2 * M_PI * uniform(seed));
    return typical * exp(0.05 * normal) * (uniform(seed) < 0.05 ? 1 + 9 * uniform(seed) : 1);
}

/* The change as compare would report it: it stops once that is clear, or after `most` rounds. */
static struct estimate simulate(double slowdown, struct comparison comparison, size_t most,
                                uint64_t *seed)
{
    for (int i = 0; i < 2; i++) {
        struct contender *contender = vec_extend(&comparison.contenders, 1);
        (void)vec_extend(&contender->runs, 1);
    }
    for (; comparison.rounds < most && !comparison_is_clear(&comparison); comparison.rounds++)
        for (int i = 0; i < 2; i++)
            vec_push(comparison.contenders.items[i].runs.items, noisy_time(1 + i * slowdown, seed));
    struct estimate change = comparison_change(&comparison, 1, 0).estimate;
    comparison_free(&comparison);
    return change;
}

static void equal_commands_rarely_differ(void **state)
{
    uint64_t seed = 1;
    int alarms = 0;
    for (int i = 0; i < 1000; i++)
        alarms += verdict_of(simulate(0, (struct comparison){0}, LEAST_ROUNDS + i % 150, &seed),
                             0) != VERDICT_UNCLEAR;
    assert_in_range(alarms, 0, 5);
}

static void a_fifth_slower_is_flagged_and_measured(void **state)
{
    uint64_t seed = 2;
    int covered = 0;
    for (int i = 0; i < 100; i++) {
        struct estimate change = simulate(0.2, (struct comparison){0}, 400, &seed);
        assert_int_equal(verdict_of(change, 0), VERDICT_MORE);
        covered += change.low <= 0.2 && 0.2 <= change.high;
    }
    assert_in_range(covered, 95, 100);
}

static void a_slowdown_right_at_the_limit_rarely_fails(void **state)
{
    uint64_t seed = 3;
    int failures = 0;
    struct comparison limited = {.has_limit = true, .limit = 0.05};
    for (int i = 0; i < 200; i++)
        failures += verdict_of(simulate(0.05, limited, 200, &seed), 0.05) == VERDICT_MORE;
    assert_in_range(failures, 0, 10);
}

/* At the interval's edge, the mixture's likelihood ratio is exactly 1 / risk. */
static void the_interval_ends_where_the_test_rejects(void **state)
{
    double values[] = {0, 3, 1, 4, 1, 5, 9, 2};
    size_t count = COUNT_OF(values);
    struct estimate mean = estimate_typical(&(series){values, count}, 0.05);
    double sum = 0;
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        sum += values[i] - mean.high;
        squares += (values[i] - mean.high) * (values[i] - mean.high);
    }
    double weight = (double)count + 0.05;
    double ratio = sqrt(0.05 / weight) *
                   pow(weight * squares / (weight * squares - sum * sum), (double)count / 2);
    assert_float_equal(mean.value, 3.125, 1e-6);
    assert_float_equal(ratio, 20, 1e-4);
    assert_true(isinf(estimate_typical(&(series){values, LEAST_ROUNDS - 1}, 0.05).high));
    assert_true(isfinite(estimate_typical(&(series){values, LEAST_ROUNDS}, 0.05).high));
}

static void zeros_give_a_difference_and_not_a_ratio(void **state)
{
    struct estimated_change change =
        estimate_change(&(series){(double[]){0, 0, 0}, 3}, &(series){(double[]){4, 4, 4}, 3}, 0.05);
    assert_true(change.is_absolute);
    assert_float_equal(change.estimate.low, 4, 1e-6);
}

static void only_far_runs_are_outliers(void **state)
{
    double values[] = {100, 100, 101, 100, 300, 100, 100, 100, 100};
    struct series_summary summary = series_summarise(&(series){values, COUNT_OF(values)});
    assert_int_equal(summary.outliers, 1);
    assert_true(is_outlier(&summary, 300));
    assert_float_equal(summary.median, 100, 1e-6);
}

UNIT_TESTS(cmocka_unit_test(equal_commands_rarely_differ),
           cmocka_unit_test(a_fifth_slower_is_flagged_and_measured),
           cmocka_unit_test(a_slowdown_right_at_the_limit_rarely_fails),
           cmocka_unit_test(the_interval_ends_where_the_test_rejects),
           cmocka_unit_test(zeros_give_a_difference_and_not_a_ratio),
           cmocka_unit_test(only_far_runs_are_outliers))
