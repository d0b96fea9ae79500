/* Adds up the samples that repeat an earlier one, word for word and under the same maps. Most do,
 * and their stacks need not be found again. It keeps 113 bits of a hash of each recent sample, and
 * no copy, so its size is fixed. Set `profile` in a zeroed one to start. */
#pragma once

#include "profile/profile.h"

struct repeat {
    uint64_t hash;
    uint32_t more_hash;
    uint32_t bucket;      /* plus one; 0 for a sample that is new */
    struct weight weight; /* that the bucket has yet to get */
};

struct repeats {
    struct profile *profile;
    struct repeat *by_hash;
    struct repeat unique; /* for samples that are never alike */
};

/* Returns the entry of the current sample in that context, for the caller to complete. */
struct repeat *repeats_find(struct repeats *repeats, const struct session *session,
                            uint32_t context, bool with_stack);
/* Hands all weights to their buckets, and frees. */
void repeats_end(struct repeats *repeats);
