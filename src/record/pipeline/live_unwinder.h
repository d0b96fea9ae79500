/* Follows the address spaces of live processes, and unwinds their samples. It belongs to one thread
 * at a time, and must not move once set up. */
#pragma once

#include "record/process/mapped_files.h"
#include "unwind/stack.h"

struct follower {
    struct held_files *held;
    struct binaries binaries;
    struct tasks tasks;
    struct stack_finder finder;
    u64_vec chain;
};

void follower_init(struct follower *follower, struct held_files *held);
/* Takes records in time order. One about a map gains its build id, if the kernel left that out. */
void follower_apply(struct follower *follower, struct record *record);
/* Replaces a sample's stack bytes by a callchain, which lasts until the next call. */
void follower_unwind(struct follower *follower, const struct perf_event_attr *attr,
                     struct sample *sample);
void follower_free(struct follower *follower);

static inline bool is_stored_unwound(const struct sample *sample,
                                     const struct recorded_event *stored)
{
    return sample_can_be_unwound(sample) && !(stored->attr.sample_type & PERF_SAMPLE_STACK_USER);
}
