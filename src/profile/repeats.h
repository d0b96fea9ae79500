/* Adds up the samples that repeat an earlier one, word for word and under the same maps. Most do,
 * and their stacks need not be found again. It keeps a 64-bit hash of each recent sample, and no
 * copy, so it takes 4 to 32 MB. Set `profile` and `kind` in a zeroed one to start. */
#pragma once

#include "profile/profile.h"

struct repeat {
    uint64_t hash;
    uint32_t digest;      /* its low bits, which say where the entry belongs */
    uint32_t bucket;      /* plus one; 0 for a sample that is new */
    struct weight weight; /* what the bucket has yet to get */
};

struct repeats {
    struct profile *profile;
    enum digest_kind kind;
    struct repeat *by_digest;
    size_t capacity;
    uint64_t misses, evictions;
};

/* Returns the entry of the current sample in that context, for the caller to complete; or NULL for
 * a sample that is never like another. */
struct repeat *repeats_find(struct repeats *repeats, const struct session *session,
                            uint64_t context_hash);
/* Hands all weights to their buckets, and frees. */
void repeats_end(struct repeats *repeats);
