#include "sources/waits/hot_locks.h"

#include "base/clock.h"

#define QUIET_TIME (100 * NS_PER_MS)
#define COOLING_TIME (2 * NS_PER_S)
/* Samples are read all the time if others wait for one part in so many of it. */
#define NOTABLE_PARTS 20

static struct hot_lock *find_or_replace(struct hot_locks *locks, const struct lock_waiter *waiter,
                                        uint64_t now)
{
    struct hot_lock *quietest = locks->all;
    for (struct hot_lock *each = locks->all; each < locks->all + HOT_LOCK_LIMIT; each++) {
        if (each->latest.lock.address == waiter->lock.address &&
            (each->latest.pid == waiter->pid || waiter->lock.is_shared))
            return each;
        quietest = each->contended_at < quietest->contended_at ? each : quietest;
    }
    if (quietest->contended_at + QUIET_TIME > now)
        return NULL;
    *quietest = (struct hot_lock){0};
    return quietest;
}

static bool add_waiter(struct hot_lock *hot, pid_t tid, uint64_t now)
{
    size_t quietest = 0;
    for (size_t i = 0; i < hot->waiter_count; i++) {
        if (hot->waiters[i].tid == tid) {
            hot->waiters[i].seen_at = now;
            return false;
        }
        quietest = hot->waiters[i].seen_at < hot->waiters[quietest].seen_at ? i : quietest;
    }
    size_t place = hot->waiter_count < HOT_WAITER_LIMIT ? hot->waiter_count++ : quietest;
    if (hot->waiters[place].seen_at + QUIET_TIME <= now) {
        hot->waiters[place].tid = tid;
        hot->waiters[place].seen_at = now;
    }
    return true;
}

bool hot_locks_add(struct hot_locks *locks, const struct lock_waiter *waiter)
{
    uint64_t now = monotonic_ns();
    pthread_mutex_lock(&locks->guard);
    struct hot_lock *hot = find_or_replace(locks, waiter, now);
    if (hot) {
        hot->latest = *waiter;
        hot->contended_at = now;
    }
    bool is_new = !hot || add_waiter(hot, waiter->tid, now);
    pthread_mutex_unlock(&locks->guard);
    return is_new;
}

void hot_locks_heat(struct hot_locks *locks, uint64_t waiting)
{
    uint64_t now = monotonic_ns();
    locks->hot_until =
        MIN(MAX(locks->hot_until, now) + waiting * NOTABLE_PARTS, now + COOLING_TIME);
}

bool hot_locks_cool(struct hot_locks *locks)
{
    uint64_t now = monotonic_ns();
    pthread_mutex_lock(&locks->guard);
    for (struct hot_lock *each = locks->all; each < locks->all + HOT_LOCK_LIMIT; each++)
        if (each->latest.pid && each->contended_at + COOLING_TIME < now)
            *each = (struct hot_lock){0};
    pthread_mutex_unlock(&locks->guard);
    return locks->hot_until > now;
}

static struct lock_poll take_turn(struct hot_lock *hot)
{
    struct lock_poll poll = {.waiter = hot->latest, .of = hot->waiter_count};
    while (poll.count < MIN(poll.of, POLLED_WAITER_LIMIT))
        poll.polled[poll.count++] = hot->waiters[hot->next_polled++ % poll.of].tid;
    return poll;
}

size_t hot_locks_poll(struct hot_locks *locks, pid_t pid, struct lock_poll polls[HOT_LOCK_LIMIT])
{
    size_t count = 0;
    pthread_mutex_lock(&locks->guard);
    for (struct hot_lock *each = locks->all; each < locks->all + HOT_LOCK_LIMIT; each++)
        if (each->latest.pid && (!pid || each->latest.pid == pid || each->latest.lock.is_shared))
            polls[count++] = take_turn(each);
    pthread_mutex_unlock(&locks->guard);
    return count;
}

double lock_poll_count(struct lock_poll *poll, const struct host *host, struct memory memory,
                       pid_t holder)
{
    size_t found = 0;
    for (size_t i = 0; i < poll->count; i++) {
        struct blocked_call call = {.tid = poll->polled[i]};
        if (call.tid != holder && blocked_call_read(&call, host) == SIGHT_BLOCKED &&
            lock_has_futex(&poll->waiter.lock, call.arguments[0], memory)) {
            poll->waiter.tid = call.tid;
            found++;
        }
    }
    return (double)(found * poll->of) / (double)poll->count;
}
