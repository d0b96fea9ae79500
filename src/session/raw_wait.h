/* From 6.16, perf's --off-cpu samples come from a BPF program. Their own fields describe whatever
 * ran at that moment, and the wait is in the raw payload. */
#pragma once

#include "tasks/tasks.h"

/* A zeroed one is ready. */
struct raw_wait {
    struct record record;
    u64_vec chain;
    bool is_damaged; /* some payload was */
};

/* The sample with the payload's thread, period and callchain, valid until the next call. NULL if
 * the payload is damaged. */
const struct record *raw_wait_unpack(struct raw_wait *wait, const struct record *stored,
                                     const struct tasks *tasks, bool swapped);

static inline void raw_wait_free(struct raw_wait *wait)
{
    vec_free(&wait->chain);
}
