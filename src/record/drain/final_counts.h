/* What the sampled events themselves have counted by the end. A ring that stays full never reports
 * its last losses, but its events know of them. */
#pragma once

#include "record/drain/drainer.h"

struct final_counts {
    uint64_t clock_ns; /* of the first event, if that is a clock on threads; otherwise 0 */
    uint64_t lost_task_records;
};

/* Appends a record with the total of each event that has lost samples. */
struct final_counts take_final_counts(const struct descriptors *set, struct drainer *drainer,
                                      byte_vec *out);
