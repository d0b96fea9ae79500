/* What differs for a process in a pid or time namespace. */
#pragma once

#include "base/common.h"

#include <sys/types.h>
#include <time.h>

/* The inode that stands for a process's namespace of a kind such as "pid", or 0 if it is unknown.
 * Process 0 is this one. */
uint64_t namespace_of(pid_t pid, const char *kind);

/* The kernel's records ignore time namespaces. This is what a process's readings of a clock are
 * ahead of them, modulo 2^64. */
uint64_t time_namespace_offset(pid_t pid, clockid_t clock);
/* The present, as a record with that clock would give it. */
uint64_t record_clock_ns(clockid_t clock);

/* What a thread calls itself. That is `tid` itself if it is gone. */
pid_t inner_thread_id(pid_t tid);

struct thread_id {
    pid_t pid, tid;
};

/* Looks for the thread that calls itself `inner`, in a process that `fits`. Returns its ids as seen
 * from here, or zeros. */
struct thread_id find_thread_by_inner_id(struct thread_id inner,
                                         bool (*fits)(void *context, pid_t pid), void *context);
