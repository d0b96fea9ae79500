#include "profile/changes.h"

#include <math.h>

#define Z_95 1.96

/* Samples fall as a Poisson process. One more sample is counted in each part, so that having seen
 * none is not taken for certainty. */
static double variance_of(struct amount part, const struct difference_side *side, bool is_absolute)
{
    double typical = side->typical;
    double inside = part.squares + typical * typical;
    if (is_absolute || side->whole.sum <= 0)
        return inside;
    double outside = MAX(side->whole.squares - part.squares, 0) + typical * typical;
    double share = (part.sum + typical) / (side->whole.sum + 2 * typical);
    double percent = 100 / side->whole.sum;
    return ((1 - share) * (1 - share) * inside + share * share * outside) * percent * percent;
}

struct change change_between(const struct difference *difference, const struct amount *amounts,
                             bool is_absolute)
{
    struct change change = {.absolute_delta = amounts[SIDE_NEW].sum - amounts[SIDE_OLD].sum};
    double variance = 0;
    for (enum side side = SIDE_OLD; side < SIDE_COUNT; side++) {
        const struct difference_side *own = &difference->sides[side];
        change.values[side] =
            amounts[side].sum * (is_absolute || own->whole.sum <= 0 ? 1 : 100 / own->whole.sum);
        variance += variance_of(amounts[side], own, is_absolute);
    }
    change.delta = change.values[SIDE_NEW] - change.values[SIDE_OLD];
    change.margin = Z_95 * sqrt(variance);
    return change;
}

/* Sums of the same samples differ in their last bits, by the order of adding. */
static int compare_sizes(double a, double b)
{
    return fabs(fabs(a) - fabs(b)) <= 1e-9 * fabs(a) ? 0 : COMPARE(fabs(b), fabs(a));
}

static int compare_largest_first(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    return compare_sizes(a->delta, b->delta) ?: compare_sizes(a->self_delta, b->self_delta) ?: strcmp(a->name, b->name);
}

/* Shares add up to 100, so where one function changed, its main rival mirrors that almost exactly.
 * Their own costs tell which of the two it was. */
static void put_cause_first(struct change *top)
{
    if (top[0].delta * top[1].delta < 0 && fabs(top[0].delta + top[1].delta) < top[0].margin &&
        fabs(top[1].absolute_delta) > fabs(top[0].absolute_delta)) {
        struct change mirror = top[0];
        top[0] = top[1];
        top[1] = mirror;
    }
}

change_vec changes_list(const struct difference *difference, const struct change_options *options)
{
    change_vec changes = {0};
    for (uint32_t name = 0; name < difference->functions.count; name++) {
        const struct function_amounts *function = &difference->functions.items[name];
        const struct amount *amounts = options->totals ? function->total : function->self;
        if (amounts[SIDE_OLD].sum + amounts[SIDE_NEW].sum <= 0)
            continue;
        struct change change = change_between(difference, amounts, options->is_absolute);
        change.name = interned(&difference->names, name);
        change.self_delta = function->self[SIDE_NEW].sum - function->self[SIDE_OLD].sum;
        vec_push(&changes, change);
    }
    vec_sort(&changes, compare_largest_first);
    if (changes.count > 1 && !options->is_absolute && difference_is_of_one_event(difference))
        put_cause_first(changes.items);
    return changes;
}
