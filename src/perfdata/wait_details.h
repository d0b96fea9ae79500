/* What a wait was for. It is stored as its sample's AUX data, so it goes wherever the sample goes.
 * docs/format.md describes the bytes. */
#pragma once

#include "records/sample.h"

/* The numbers are stored in recordings. */
enum wait_reason {
    WAIT_UNKNOWN,
    WAIT_MUTEX,
    WAIT_RWLOCK,
    WAIT_GIL,
    WAIT_FUTEX, /* a condition, a semaphore, or a lock that does not look like one */
    WAIT_FILE,
    WAIT_SOCKET,
    WAIT_CONNECTION, /* a new one */
    WAIT_PIPE,
    WAIT_POLL, /* any of several descriptors */
    WAIT_CHILD,
    WAIT_THREAD, /* for one to end */
    WAIT_TIMER,
    WAIT_SIGNAL,
    WAIT_PAGE_FAULT,
    WAIT_SYSTEM_CALL, /* any other */
    WAIT_CPU,
    WAIT_REASON_COUNT
};

const char *wait_reason_name(enum wait_reason reason);

static inline bool wait_reason_is_lock(enum wait_reason reason)
{
    return reason == WAIT_MUTEX || reason == WAIT_RWLOCK || reason == WAIT_GIL;
}

struct wait_cause {
    enum wait_reason reason;
    const char *object; /* a lock's name, a path, a peer; or "" */
};

#define UNKNOWN_WAIT_CAUSE ((struct wait_cause){.object = ""})

struct wait_details {
    struct wait_cause cause;
    uint64_t length; /* its own, in nanoseconds: the period may also stand for other waits */
    int32_t deadlocked_with; /* in a deadlock, the thread that holds the lock; otherwise 0 */
};

void wait_cause_pack(byte_vec *out, struct wait_cause cause);
/* The object points into the cursor's bytes. */
struct wait_cause wait_cause_unpack(struct cursor *cursor);

/* Replaces the content of `aux`. */
void wait_details_pack(byte_vec *aux, const struct wait_details *details);
/* Also takes a wait that has none, as those of perf and of earlier releases do. */
struct wait_details wait_details_of(const struct sample *wait);
