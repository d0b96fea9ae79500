/* Recognises a sample that repeats an earlier one, address for address and under the same maps.
 * Most do, and their frames need not be found again. It is a cache of some megabytes. */
#pragma once

#include "perfdata/digest.h"
#include "profile/bucket.h"

#define SECOND_FETCH_DELAY (FETCH_DISTANCE / 2)

struct repeats {
    enum digest_kind kind;
    const struct origin *origin; /* of all that it knows */
    struct repeat *slots;        /* by digest */
    size_t capacity, count;
    struct interner callers; /* many samples differ only in their innermost address */

    /* The digests of samples that are about to come, whose slots are being fetched. */
    uint32_t coming[SECOND_FETCH_DELAY];
    size_t turn;
};

struct repeats repeats_for(bool with_stacks);
/* Returns where to keep the number of the sample's bucket, plus one, which the caller must set if
 * it is 0. That is valid until the next call. NULL for a sample that is never like another. */
uint32_t *repeats_find(struct repeats *repeats, const struct resolved_sample *sample,
                       uint32_t context, const bucket_vec *buckets);
void repeats_free(struct repeats *repeats);
