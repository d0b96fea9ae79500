/* What changed between two profiles, and how much of that sampling alone could explain. */
#pragma once

#include "profile/difference.h"

struct change_options {
    bool is_absolute; /* amounts, not percentages of each profile */
    bool totals;      /* with callees */
};

struct change {
    const char *name;
    double values[SIDE_COUNT];
    double delta;
    double margin;                     /* of the delta, at 95% confidence */
    double absolute_delta, self_delta; /* to break ties */
};

typedef VEC(struct change) change_vec;

struct change change_between(const struct difference *difference, const struct amount *amounts,
                             bool is_absolute);
/* The largest first. The caller frees them. */
change_vec changes_list(const struct difference *difference, const struct change_options *options);

static inline bool change_is_clear(const struct change *change)
{
    return change->delta > change->margin || change->delta < -change->margin;
}
