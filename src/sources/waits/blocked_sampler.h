/* Looks at blocked threads, at random times. That tells what each waits for, and who holds the
 * locks among those. It also gives the stacks: for a user whom the scheduler's event tells nothing,
 * and for threads that blocked while nothing was measured. */
#pragma once

#include "base/error.h"
#include "events/descriptors.h"
#include "sources/waits/hot_locks.h"
#include "sources/waits/lock_waits.h"
#include "sources/waits/look.h"
#include "sources/waits/look_timer.h"

/* The thread of a made-up switch that says that measuring has stopped (out) or started (in). */
#define LOOKER_ALL_THREADS 0
/* With this in its misc, it only splits the waits that are under way. */
#define LOOKER_MISC_SPLIT PERF_RECORD_MISC_SWITCH_OUT_PREEMPT

struct blocked_sampler_options {
    const struct descriptors *descriptors;
    const struct metadata *live;
    const struct recorded_event *event; /* the wait event, which is open */
    struct look_listener listener;
};

struct blocked_sampler {
    struct blocked_sampler_options options; /* without an event it does nothing */
    bool is_measuring;
    struct look_timer timer; /* the rings must be drained when its `fd` is readable */
    struct watched_threads threads;
    struct looker looker;
    lock_wait_vec lock_waits;
    struct hot_locks hot_locks;
    uint64_t turn_at, turn_length; /* of the latest series of looks, and since the one before */
};

#define BLOCKED_SAMPLER_OFF \
    ((struct blocked_sampler){.timer = LOOK_TIMER_CLOSED, .hot_locks = HOT_LOCKS_EMPTY})

/* It must not move from now on. */
bool blocked_sampler_open(struct blocked_sampler *sampler,
                          const struct blocked_sampler_options *options, struct error *error);
/* Whether stacks depend on looks, so that short waits are only sampled. */
bool blocked_sampler_gives_stacks(const struct blocked_sampler *sampler);
/* Learns who is blocked from the records from `start` on, as watched_threads_follow() does. */
void blocked_sampler_follow(struct blocked_sampler *sampler, const byte_vec *records, size_t start);
/* If it is time, appends a look at each blocked thread whose wait has had none, and the holder of
 * each lock that is waited for. */
void blocked_sampler_look(struct blocked_sampler *sampler, byte_vec *records);
/* Call it whenever the events may have been switched on or off, and at their start and end. */
void blocked_sampler_note_switch(struct blocked_sampler *sampler, byte_vec *records);
/* Before a file is closed, so that it gets its part of the waits that have not ended. */
void blocked_sampler_split_waits(struct blocked_sampler *sampler, byte_vec *records);
void blocked_sampler_note_refusals(const struct blocked_sampler *sampler,
                                   const struct notes *notes);
void blocked_sampler_free(struct blocked_sampler *sampler);
