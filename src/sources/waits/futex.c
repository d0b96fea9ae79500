/* The layouts are those of 64-bit programs. */
#include "sources/waits/futex.h"

#include "sources/waits/musl_condition.h"

#include <errno.h>
#include <linux/futex.h>

#define LOCK_PI2 13 /* from Linux 5.14 */
/* A plain lock is 0 if free, 1 if held, and this if a thread may be waiting for it. */
#define CONTENDED 2
#define LARGEST_THREAD_ID (1U << 22)

/* The conditions and mutexes of an interpreter's lock follow its word. */
#define GLOBAL_LOCK_SIZE 192

struct glibc_mutex {
    uint32_t lock, count, owner, users, kind;
};

#define GLIBC_TYPE_BITS 3U
#define GLIBC_RECURSIVE 1U
#define GLIBC_ROBUST 16U
#define GLIBC_PLAIN_FLAGS (128U | 256U | 512U) /* shared, and two for elision */

struct glibc_rwlock {
    uint32_t readers, writers, phase_futex, writers_futex, padding[2], writer;
};

#define RWLOCK_WRITE_PHASE 1U
#define RWLOCK_WRITE_LOCKED 2U
#define RWLOCK_FUTEX_USED 2U

struct musl_mutex {
    uint32_t type, lock, waiters;
};

/* A semaphore is alike, but its last word says the opposite. */
struct musl_rwlock {
    uint32_t lock, waiters, shared;
};

#define MUSL_TYPE_BITS 15U
#define MUSL_SHARED 128U
/* Where a thread's descriptor, which starts with its own address, has the word for joining it. */
#if defined(__x86_64__)
#define MUSL_JOIN_WORD 56
#else
#define MUSL_JOIN_WORD 40
#endif
/* A thread that waits for one of musl's conditions has the futex in its innermost frames. */
#define NEAR_STACK_POINTER 256

static struct futex_wait lock_at(enum wait_reason reason, uint64_t address, enum lock_layout layout)
{
    return (struct futex_wait){.reason = reason, .lock = {.address = address, .layout = layout}};
}

static struct futex_wait no_lock(enum wait_reason reason, uint64_t address)
{
    return lock_at(reason, address, LOCK_WITHOUT_OWNER);
}

static bool read_rwlock(struct memory memory, uint64_t address, struct glibc_rwlock *lock)
{
    return memory_read(memory, address, lock, sizeof *lock) && !lock->padding[0] &&
           !lock->padding[1];
}

/* A reader waits at the first futex, and a writer at the second for a writer, or at the first for
 * readers. */
static struct futex_wait try_rwlock(uint64_t address, uint32_t value, struct memory memory)
{
    uint64_t start = (address & ~(uint64_t)7) - offsetof(struct glibc_rwlock, phase_futex);
    struct glibc_rwlock lock;
    bool fits = (value | 1) == (RWLOCK_FUTEX_USED | 1) && read_rwlock(memory, start, &lock) &&
                lock.readers & RWLOCK_WRITE_LOCKED &&
                (lock.phase_futex | lock.writers_futex) <= 3 && lock.writers_futex & 1;
    return fits ? lock_at(WAIT_RWLOCK, start, LOCK_GLIBC_RWLOCK) : no_lock(WAIT_FUTEX, address);
}

/* These locks set the highest bit of their word, which may also hold the owner. */
static struct futex_wait try_owner_in_word(const struct blocked_call *call, struct memory memory)
{
    uint64_t address = call->arguments[0];
    uint32_t value = (uint32_t)call->arguments[2];
    struct musl_rwlock rwlock;
    struct musl_mutex musl;
    struct glibc_mutex glibc;
    uint64_t start = address - offsetof(struct musl_mutex, lock);
    bool may_be_musl = (call->arguments[1] & FUTEX_CMD_MASK) == FUTEX_WAIT;
    bool may_hold_id = (value & FUTEX_TID_MASK) <= LARGEST_THREAD_ID;
    if (may_be_musl && may_hold_id && start % 8 == 0 &&
        memory_read(memory, start, &musl, sizeof musl) && musl.waiters &&
        !(musl.type & ~(MUSL_TYPE_BITS | MUSL_SHARED))) {
        if (musl.type & MUSL_TYPE_BITS)
            return lock_at(WAIT_MUTEX, address, LOCK_OWNER_IN_WORD);
        if (value == (FUTEX_WAITERS | EBUSY))
            return lock_at(WAIT_MUTEX, address, LOCK_WITHOUT_OWNER);
    }
    if (may_hold_id && memory_read(memory, address, &glibc, sizeof glibc) &&
        glibc.kind & GLIBC_ROBUST && glibc.kind < 256)
        return lock_at(WAIT_MUTEX, address, LOCK_OWNER_IN_WORD);
    if (may_be_musl && memory_read(memory, address, &rwlock, sizeof rwlock) && rwlock.waiters &&
        rwlock.shared == (call->arguments[1] & FUTEX_PRIVATE_FLAG ? 0 : MUSL_SHARED))
        return lock_at(WAIT_RWLOCK, address, LOCK_WITHOUT_OWNER);
    return no_lock(WAIT_FUTEX, address);
}

static struct futex_wait try_plain_lock(const struct blocked_call *call, struct memory memory)
{
    uint64_t address = call->arguments[0];
    uint64_t self;
    struct futex_wait mutex = lock_at(WAIT_MUTEX, address, LOCK_GLIBC_MUTEX);
    if (lock_status_of(&mutex.lock, memory).state == LOCK_HELD)
        return mutex;
    /* A barrier counts its rounds in its second word. */
    if (address - call->sp < NEAR_STACK_POINTER || address % 8)
        return no_lock(WAIT_FUTEX, address);
    if (memory_read(memory, address - MUSL_JOIN_WORD, &self, sizeof self) &&
        self == address - MUSL_JOIN_WORD)
        return no_lock(WAIT_THREAD, 0);
    return mutex;
}

static struct futex_wait identify(const struct blocked_call *call, struct memory memory)
{
    uint64_t address = call->arguments[0];
    int command = (int)call->arguments[1] & FUTEX_CMD_MASK;
    uint32_t value = (uint32_t)call->arguments[2];
    if (command == FUTEX_LOCK_PI || command == LOCK_PI2)
        return lock_at(WAIT_MUTEX, address, LOCK_OWNER_IN_WORD);
    if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
        return no_lock(WAIT_FUTEX, address);
    if (value & FUTEX_WAITERS)
        return try_owner_in_word(call, memory);
    if (command == FUTEX_WAIT)
        return value == CONTENDED ? try_plain_lock(call, memory) : no_lock(WAIT_FUTEX, address);

    /* Conditions use this command too, so a timed lock must show an owner. */
    struct futex_wait timed = lock_at(WAIT_MUTEX, address, LOCK_GLIBC_MUTEX);
    if (value == CONTENDED && lock_status_of(&timed.lock, memory).state == LOCK_HELD)
        return timed;
    return try_rwlock(address, value, memory);
}

struct futex_wait futex_wait_of(const struct blocked_call *call, struct memory memory)
{
    struct futex_wait wait = identify(call, memory);
    wait.lock.is_shared = !(call->arguments[1] & FUTEX_PRIVATE_FLAG);
    wait.has_timeout = call->arguments[3];
    /* The kernel clears a thread's id when it ends, and wakes that as a shared futex. */
    if (wait.reason == WAIT_FUTEX && wait.lock.is_shared)
        wait.joined = (uint32_t)call->arguments[2];
    return wait;
}

bool lock_has_futex(const struct lock *lock, uint64_t futex, struct memory memory)
{
    size_t size = lock->layout == LOCK_GLIBC_RWLOCK      ? offsetof(struct glibc_rwlock, padding)
                  : lock->layout == LOCK_POINTS_TO_OWNER ? GLOBAL_LOCK_SIZE
                                                         : sizeof(uint32_t);
    if (futex - lock->address < size)
        return true;
    for (size_t i = 0; i < COUNT_OF(lock->musl_conditions) && lock->musl_conditions[i]; i++)
        if (musl_condition_has_waiter(memory, lock->musl_conditions[i], futex))
            return true;
    return false;
}

static struct lock_status held_by(uint32_t owner)
{
    return (struct lock_status){.state = owner ? LOCK_HELD : LOCK_HELD_BY_UNKNOWN, .owner = owner};
}

static struct lock_status status_of_mutex(const struct glibc_mutex *mutex)
{
    bool is_recursive = (mutex->kind & GLIBC_TYPE_BITS) == GLIBC_RECURSIVE;
    bool has_owner = !(mutex->kind & ~(GLIBC_TYPE_BITS | GLIBC_PLAIN_FLAGS)) && mutex->users &&
                     (is_recursive || !mutex->count) && mutex->lock <= CONTENDED;
    return mutex->lock ? held_by(has_owner ? mutex->owner : 0)
                       : (struct lock_status){.state = LOCK_FREE};
}

static struct lock_status status_of_rwlock(const struct glibc_rwlock *lock)
{
    if (!(lock->readers & RWLOCK_WRITE_LOCKED))
        return (struct lock_status){.state = LOCK_FREE};
    /* Otherwise readers hold it, and nothing lists those. */
    return held_by(lock->readers & RWLOCK_WRITE_PHASE ? lock->writer : 0);
}

static struct lock_status follow_to_owner(const struct lock *lock, struct memory memory)
{
    uint64_t pointer;
    uint32_t owner;
    bool is_read = memory_read(memory, lock->pointer, &pointer, sizeof pointer) &&
                   memory_read(memory, pointer + lock->offsets[0], &pointer, sizeof pointer) &&
                   memory_read(memory, pointer + lock->offsets[1], &owner, sizeof owner);
    return held_by(is_read ? owner : 0);
}

struct lock_status lock_status_of(const struct lock *lock, struct memory memory)
{
    struct glibc_mutex mutex;
    struct glibc_rwlock rwlock;
    uint32_t word;
    if (lock->layout == LOCK_GLIBC_MUTEX &&
        memory_read(memory, lock->address, &mutex, sizeof mutex))
        return status_of_mutex(&mutex);
    if (lock->layout == LOCK_GLIBC_RWLOCK && read_rwlock(memory, lock->address, &rwlock))
        return status_of_rwlock(&rwlock);
    if (lock->layout == LOCK_OWNER_IN_WORD &&
        memory_read(memory, lock->address, &word, sizeof word))
        return word & FUTEX_TID_MASK ? held_by(word & FUTEX_TID_MASK)
                                     : (struct lock_status){.state = LOCK_FREE};
    if (lock->layout == LOCK_POINTS_TO_OWNER &&
        memory_read(memory, lock->address, &word, sizeof word))
        return word == 1 ? follow_to_owner(lock, memory) : (struct lock_status){.state = LOCK_FREE};
    return held_by(0);
}
