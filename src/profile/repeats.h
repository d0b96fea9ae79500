/* Recognises a sample that repeats an earlier one, address for address and under the same maps.
 * Most do, and their frames need not be found again. It forgets all when it has grown to some
 * megabytes. A zeroed one is empty. */
#pragma once

#include "base/intern.h"
#include "session/sample.h"

struct repeats {
    const struct origin *origin; /* of all that it knows */
    /* Samples differ mostly in their innermost address, so the callers are kept apart, once. */
    struct interner callers;
    uint32_t last_callers;
    VEC(struct repeat) all;
    struct index numbers; /* plus one */
};

/* Returns a number that is the caller's to set, and 0 at first. All samples that get the same one
 * have that context and the same leaf, and `with_stack` the same stack. The pointer is valid until
 * the next call, and NULL for a sample that is never like another. */
uint32_t *repeats_find(struct repeats *repeats, const struct resolved_sample *sample,
                       uint32_t context, bool with_stack);
void repeats_free(struct repeats *repeats);
