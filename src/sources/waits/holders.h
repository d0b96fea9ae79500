/* Blames the waiting for a lock on the stacks of its holders.
 *
 * Looks tell how much waiting a lock causes, and which thread holds it. If that thread is off its
 * CPU, its wait gets the blame. If it runs, no sample falls at just that moment. So that waiting is
 * pooled, and shared among the samples at which a thread was read to hold the lock. */
#pragma once

#include "perfdata/blame_log.h"
#include "sources/waits/waits.h"

/* A zeroed one is ready, once the first three are set. */
struct holders {
    struct waits *waits;
    struct blame_log_writer *log;
    bool leaves_ownerless; /* locks that never show an owner, since their wakers are known */
    VEC(struct sleeping_holder) sleeping; /* whose waits have no stack yet */
    struct map locks;                     /* of struct contended_lock */
};

/* These take records in time order. */
void holders_take_finding(struct holders *holders, const struct record *record, byte_vec *out);
/* For a sample at which its thread held a lock. `period` is in nanoseconds. */
void holders_take_sample(struct holders *holders, const struct sample *sample, uint64_t period,
                         const struct held_lock *held);
void holders_end_wait(struct holders *holders, const struct wait_end *end);
void holders_take_exit(struct holders *holders, pid_t tid, uint64_t time);

/* Whether looks can tell who holds the lock that a thread waits for at `futex`. */
bool holders_can_be_read(const struct holders *holders, pid_t pid, uint64_t futex);
/* Shares out all that has been pooled. */
void holders_settle(struct holders *holders, uint64_t time, byte_vec *out);
void holders_free(struct holders *holders);
