/* The waits for locks that looks have found and that still go on, and the deadlocks among them. */
#pragma once

#include "sources/waits/findings.h"
#include "sources/waits/watched_threads.h"

struct lock_wait {
    pid_t pid, tid;
    uint64_t switched_at; /* the thread's, which tells this wait from its next */
    struct seen_cause cause;
    pid_t holder; /* or 0 */
    uint64_t holder_seen_at;
};

typedef VEC(struct lock_wait) lock_wait_vec;

/* Drops those that have ended, and puts those for one lock next to each other. */
void lock_waits_update(lock_wait_vec *waits, const struct watched_threads *threads);
/* After that: how many from `first` on are for its lock. */
size_t lock_waits_count_alike(const lock_wait_vec *waits, size_t first);

/* After an update: looks for a cycle of holders that has not been found before. Gives the indexes
 * of its waits, each held up by the next, and marks their causes. */
bool lock_waits_find_deadlock(lock_wait_vec *waits, u32_vec *cycle);
