/* The rewriter's part for --off-cpu: switches, looks and wake-ups go in, and waits and the blame
 * for them come out. Must not move once set up. */
#pragma once

#include "record/locks/lock_reader.h"
#include "record/pipeline/live_unwinder.h"
#include "sources/waits/wakers.h"

struct wait_recording {
    const struct recorded_event *event;  /* as the kernel has it; NULL without --off-cpu */
    const struct recorded_event *waking; /* the scheduler's tracepoint; or NULL */
    size_t woken_offset;                 /* as for `struct wakers` */
    struct lock_reader *locks;
};

struct wait_rewriter_options {
    struct wait_recording recording;
    struct live_unwinder *unwinder;
    /* Appends a wait's sample as it is to be stored. */
    void (*add_sample)(void *context, struct record *record, byte_vec *out);
    void *context;
};

struct wait_rewriter {
    struct wait_rewriter_options options;
    struct waits waits;
    struct blame_log_writer log;
    struct holders holders;
    struct wakers wakers;
    uint64_t settled_at;
    byte_vec *out; /* during a call */
};

void wait_rewriter_init(struct wait_rewriter *rewriter,
                        const struct wait_rewriter_options *options);
/* Takes all records, in time order. Returns false for one that is no part of a wait. */
bool wait_rewriter_take(struct wait_rewriter *rewriter, struct record *record, byte_vec *out);
void wait_rewriter_free(struct wait_rewriter *rewriter);
