/* The locks that threads have lately waited for. The event loop lists them, and the same-CPU
 * readers ask at each sample which of them the sampled thread holds. */
#pragma once

#include "sources/waits/futex.h"

#include <pthread.h>

/* The program waits while each is read. */
#define HOT_LOCK_LIMIT 8

struct hot_lock {
    pid_t pid; /* of a process that holds it at times; 0 for a free slot */
    struct lock lock;
    uint64_t contended_at; /* on the monotonic clock */
};

struct hot_locks {
    pthread_mutex_t guard;
    struct hot_lock all[HOT_LOCK_LIMIT];
};

#define HOT_LOCKS_EMPTY ((struct hot_locks){.guard = PTHREAD_MUTEX_INITIALIZER})

/* It takes the place of the one that has been quiet for longest. */
void hot_locks_add(struct hot_locks *locks, pid_t pid, const struct lock *lock);
/* Forgets those that have long been quiet, and returns whether any is left. */
bool hot_locks_cool(struct hot_locks *locks);
/* Returns how many the process has. */
size_t hot_locks_of(struct hot_locks *locks, pid_t pid, struct lock found[HOT_LOCK_LIMIT]);
