/* One look at a blocked thread through procfs: what it waits for, and if need be its stack.
 *
 * The stack becomes a user-mode sample of the wait event, whose time is when the look ended and
 * whose period is how long it took. It holds for a wait only if the thread did not switch
 * meanwhile. One without an address found the thread runnable; or, at the start, was refused. */
#pragma once

#include "sources/waits/causes.h"

/* In a look's misc: the thread was blocked when measuring started, so no switch has told of it. */
#define LOOK_MISC_AT_START PERF_RECORD_MISC_EXACT_IP

/* For whoever knows more of a program than its C library tells. */
struct look_listener {
    /* Optional. Gets the thread, and the time at which the look began. `futex` is 0 unless the
     * thread waits at one. If that is part of an interpreter's global lock, it returns the lock;
     * otherwise one whose address is 0. */
    struct lock (*on_look)(void *context, const struct sample *sample, uint64_t futex);
    void *context;
};

struct look_options {
    const struct host *host;
    const struct recorded_event *event;
    struct watched_threads *threads;
    struct look_listener listener;
};

struct looker {
    struct look_options options;
    struct cause_finder causes;
    pid_t memory_of; /* the process whose memory is open, during a series of looks */
    int memory;
    byte_vec stack, bytes_read;
    uint64_t refusals;
    int refused_because;
};

struct look {
    struct watched_thread *thread;
    bool is_at_start;
    enum sight sight;
    struct blocked_call call;
    struct seen_cause cause;
};

struct looker looker_of(const struct look_options *options);
/* Whether stacks depend on looks, since the scheduler's event tells this user nothing. */
static inline bool looker_copies_stacks(const struct looker *looker)
{
    return looker->options.event->attr.exclude_kernel;
}

/* A look has two steps, so that a lock's holder can be read before the stack is copied. */
struct look look_begin(struct looker *looker, struct watched_thread *thread, bool is_at_start);
void look_end(struct looker *looker, const struct look *look, byte_vec *out);

/* The view lasts until it is asked for another process's. */
struct memory looker_memory(struct looker *looker, pid_t pid, pid_t tid);
/* A sample id of the wait event, with the present time. */
struct sample looker_stamp(const struct looker *looker, pid_t pid, pid_t tid);
void looker_tell_cause(const struct looker *looker, pid_t pid, pid_t tid,
                       const struct seen_cause *cause, byte_vec *out);
/* Ends a series of looks. */
void looker_rest(struct looker *looker);
void looker_free(struct looker *looker);

static inline bool sample_is_look(const struct sample *sample)
{
    return record_cpu_mode(sample->misc) == PERF_RECORD_MISC_USER;
}

/* A look has values for only two registers, which come first: this makes both say so. */
void look_narrow_registers(struct perf_event_attr *attr, struct sample *sample);
