#include "sources/waits/hot_locks.h"

#include "base/clock.h"

#define COOLING_TIME (2 * NS_PER_S)

void hot_locks_add(struct hot_locks *locks, pid_t pid, const struct lock *lock)
{
    pthread_mutex_lock(&locks->guard);
    struct hot_lock *place = locks->all;
    for (struct hot_lock *each = locks->all; each < locks->all + HOT_LOCK_LIMIT; each++) {
        bool is_same = each->pid == pid && each->lock.address == lock->address;
        if (is_same || each->contended_at < place->contended_at)
            place = each;
        if (is_same)
            break;
    }
    *place = (struct hot_lock){.pid = pid, .lock = *lock, .contended_at = monotonic_ns()};
    pthread_mutex_unlock(&locks->guard);
}

bool hot_locks_cool(struct hot_locks *locks)
{
    uint64_t now = monotonic_ns();
    bool has_any = false;
    pthread_mutex_lock(&locks->guard);
    for (struct hot_lock *each = locks->all; each < locks->all + HOT_LOCK_LIMIT; each++) {
        if (each->contended_at + COOLING_TIME < now)
            *each = (struct hot_lock){0};
        has_any |= each->pid != 0;
    }
    pthread_mutex_unlock(&locks->guard);
    return has_any;
}

size_t hot_locks_of(struct hot_locks *locks, pid_t pid, struct lock found[HOT_LOCK_LIMIT])
{
    size_t count = 0;
    pthread_mutex_lock(&locks->guard);
    for (const struct hot_lock *each = locks->all; each < locks->all + HOT_LOCK_LIMIT; each++)
        if (each->pid == pid)
            found[count++] = each->lock;
    pthread_mutex_unlock(&locks->guard);
    return count;
}
