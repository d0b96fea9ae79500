/* Where in time a thread's missing samples belong: in the gaps between those that it has. */
#pragma once

#include "sources/cputime/tails.h"

struct gap {
    uint64_t start, end;
    uint64_t count; /* of the samples that it is given */
    bool is_whole;  /* a whole number of periods long */
};

typedef VEC(struct gap) gap_vec;

/* For sharing a count out: the shares of growing parts never add up to more or less than it. */
static inline uint64_t rounded_share(uint64_t count, uint64_t part, uint64_t whole)
{
    return (uint64_t)((double)count * (double)part / (double)whole + 0.5);
}

struct shortfall {
    uint64_t start, end;
    uint64_t period, count;
    u64_vec *times;       /* of the samples from `start` to `end` */
    uint64_t last_sample; /* the time of its latest, even from before the start; or 0 */
    /* When the thread was on a CPU, in order and from before `start` on. If this is NULL, its waits
     * cannot be told from its other gaps. */
    const interval_vec *runs;
};

/* Replaces `gaps` with those that share the missing samples. Uses up the times. */
void fill_gaps(gap_vec *gaps, struct shortfall shortfall);
