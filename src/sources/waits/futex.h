/* What a futex is part of, and who holds it, as far as the C library leaves that in memory. The
 * kernel knows neither. The memory is untrusted, and may change while it is read. */
#pragma once

#include "base/memory.h"
#include "perfdata/wait_details.h"
#include "sources/waits/blocked_call.h"

enum lock_layout {
    LOCK_WITHOUT_OWNER,
    LOCK_GLIBC_MUTEX, /* or one of glibc's own locks, which start alike but have no owner */
    LOCK_GLIBC_RWLOCK,
    LOCK_OWNER_IN_WORD,   /* robust or with priority inheritance; musl's that check their owner */
    LOCK_POINTS_TO_OWNER, /* an interpreter's: the word is 1 while it is held */
};

struct lock {
    uint64_t address; /* of its first futex, or for glibc's rwlock of its start */
    enum lock_layout layout;
    bool is_shared; /* between processes */
    /* If it points to its owner: where, and then the offsets of a further pointer and of the id. */
    uint64_t pointer;
    uint16_t offsets[2];
    uint64_t musl_conditions[2]; /* that it is made of; or 0 */
};

struct futex_wait {
    enum wait_reason reason;
    struct lock lock; /* or for a futex that is no lock, only its address */
    bool has_timeout;
    uint32_t joined; /* if this is the id of a thread, it waits for that to end */
};

struct futex_wait futex_wait_of(const struct blocked_call *call, struct memory memory);

/* Whether a thread that waits at this futex waits for the lock. */
bool lock_has_futex(const struct lock *lock, uint64_t futex, struct memory memory);

enum lock_state { LOCK_FREE, LOCK_HELD, LOCK_HELD_BY_UNKNOWN };

struct lock_status {
    enum lock_state state;
    uint32_t owner; /* if held, its thread id, as its own namespace has it */
};

struct lock_status lock_status_of(const struct lock *lock, struct memory memory);
