/* Follows the address spaces of live processes, and unwinds their samples. It belongs to one thread
 * at a time, and must not move once set up. */
#pragma once

#include "record/interpreters/chains.h"
#include "record/interpreters/stepping.h"
#include "record/outer_stacks/outer_stacks.h"
#include "record/process/mapped_files.h"
#include "unwind/stack.h"

struct live_unwinder {
    struct mapped_files *held;
    struct outer_stacks *outer; /* optional */
    struct binaries binaries;
    struct tasks tasks;
    struct stack_finder finder;
    struct chain_writer writer;
    struct stepping stepping;
    native_frame_vec frames;
    u64_vec chain;
};

void live_unwinder_init(struct live_unwinder *unwinder, struct mapped_files *held);
/* Takes records in time order. One about a map gains its build id, if the kernel left that out. */
void live_unwinder_apply(struct live_unwinder *unwinder, struct record *record);
/* Replaces a sample's stack bytes by a callchain, which lasts until the next call. */
void live_unwinder_unwind(struct live_unwinder *unwinder, const struct perf_event_attr *attr,
                          struct sample *sample);
/* Adds the interpreted frames to a callchain that the kernel has made, in the same way. A sample
 * without one gets the line of compiled code in place of its address. */
void live_unwinder_complete(struct live_unwinder *unwinder, const struct perf_event_attr *attr,
                            struct sample *sample);
void live_unwinder_free(struct live_unwinder *unwinder);

static inline bool is_stored_unwound(const struct sample *sample,
                                     const struct recorded_event *stored)
{
    return sample_can_be_unwound(sample) && !(stored->attr.sample_type & PERF_SAMPLE_STACK_USER);
}
