/* The threads that are measured, and which of them are blocked, as of the latest drain. */
#pragma once

#include "host/threads.h"
#include "perfdata/framer.h"

struct watched_thread {
    pid_t pid, tid;
    pid_t inner_tid; /* what it calls itself; 0 until that is needed */
    uint64_t known_since, switched_at;
    bool is_blocked, was_caught, is_among_lock_waits; /* all until its next switch */
    bool awaits_look, is_queued;
    bool is_deadlocked, knows_stack_top;
    uint64_t stack_top; /* or 0 */
};

/* A zeroed one knows of none. */
struct watched_threads {
    struct map by_tid;
    u32_vec sleepers; /* those to look at, in turn */
    uint64_t missed;  /* the time of waits that ended without a look; for the user to reset */
};

/* Also for one that has a new program, and so a new stack. */
void watched_threads_add(struct watched_threads *threads, pid_t tid, uint64_t time);
/* Takes the records from `start` on. Those about new threads must be among them, or have come
 * before. */
void watched_threads_follow(struct watched_threads *threads, const struct metadata *live,
                            bool follows_forks, const byte_vec *records, size_t start);
/* The thread that process `pid` calls `inner_tid`, or NULL. It is one of its own, unless
 * `may_be_foreign`. */
struct watched_thread *watched_threads_find_inner(struct watched_threads *threads,
                                                  const struct host *host, pid_t pid,
                                                  pid_t inner_tid, bool may_be_foreign);
void watched_threads_free(struct watched_threads *threads);

static inline struct watched_thread *watched_threads_find(const struct watched_threads *threads,
                                                          pid_t tid)
{
    return map_get(&threads->by_tid, (uint32_t)tid).pointer;
}
