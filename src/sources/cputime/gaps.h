/* Where in time a thread's missing samples belong: in the gaps between those that it has. */
#pragma once

#include "base/vec.h"

struct gap {
    uint64_t start, end;
    uint64_t count; /* of the samples that it is given */
    bool is_whole;  /* a whole number of periods long */
};

typedef VEC(struct gap) gap_vec;

/* Replaces `gaps` with those from `start` to `end` that share the `count` missing samples. Sorts
 * `times`, which are those of the samples. */
void fill_gaps(gap_vec *gaps, u64_vec *times, uint64_t start, uint64_t end, uint64_t period,
               uint64_t count);
