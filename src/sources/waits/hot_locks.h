/* The locks that threads have lately waited for, each with the threads that have. Asking those
 * again is the quickest way to count a lock's waiters at one moment. Any thread may call these. */
#pragma once

#include "sources/waits/futex.h"

#include <pthread.h>

/* At a sample, the program waits while each lock is read, and while its waiters are polled. */
#define HOT_LOCK_LIMIT 8
#define HOT_WAITER_LIMIT 128
#define POLLED_WAITER_LIMIT 3

struct lock_waiter {
    pid_t pid, tid;
    enum wait_reason reason;
    struct lock lock;
};

struct hot_lock {
    struct lock_waiter latest; /* its pid is 0 in a free slot */
    uint64_t contended_at;     /* on the monotonic clock */
    struct {
        pid_t tid;
        uint64_t seen_at;
    } waiters[HOT_WAITER_LIMIT];
    size_t waiter_count, next_polled;
};

struct hot_locks {
    pthread_mutex_t guard;
    struct hot_lock all[HOT_LOCK_LIMIT];
    uint64_t hot_until; /* for the thread that heats and cools them */
};

#define HOT_LOCKS_EMPTY ((struct hot_locks){.guard = PTHREAD_MUTEX_INITIALIZER})

/* Where there is no room, a lock or a thread takes the place only of one that has been quiet for a
 * while. Returns false if polls of this lock have included the thread before. */
bool hot_locks_add(struct hot_locks *locks, const struct lock_waiter *waiter);
/* Takes the waiting that a running holder has been seen to cause. */
void hot_locks_heat(struct hot_locks *locks, uint64_t waiting);
/* Forgets the locks that have long been quiet. Returns whether running holders have lately caused
 * enough waiting to be worth a read at every sample. */
bool hot_locks_cool(struct hot_locks *locks);

/* A lock, with some of the threads that may be waiting for it. They take turns. */
struct lock_poll {
    struct lock_waiter waiter; /* after lock_poll_count(), one that it found */
    pid_t polled[POLLED_WAITER_LIMIT];
    size_t count, of; /* these, and all that it has had */
};

/* Gives those that a thread of the process may hold, or all for process 0. Returns how many. */
size_t hot_locks_poll(struct hot_locks *locks, pid_t pid, struct lock_poll polls[HOT_LOCK_LIMIT]);
/* How many wait for it now. That is an estimate if it has had many. */
double lock_poll_count(struct lock_poll *poll, const struct host *host, struct memory memory,
                       pid_t holder);
