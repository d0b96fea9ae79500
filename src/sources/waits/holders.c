#include "sources/waits/holders.h"

#include "base/clock.h"
#include "host/threads.h"

#include <math.h>

/* A look or a reader preempts a holder for less than this, which then counts as running. */
#define BRIEF_PREEMPTION NS_PER_MS
/* A waiter that has been woken may seem to sleep for this long. */
#define WAKING_TIME (150 * NS_PER_US)
#define LAST_FUTEX_OFFSET 12
#define WAITER_LIMIT 256
#define FORGETTING_TIME (10 * NS_PER_S)
/* Samples may fall short of a holder's waiting by this factor, since some reads fail, and by so
 * many standard deviations. The rest it has spent where this user gets no samples. */
#define USUAL_SHORTFALL 1.25
#define CHANCE_SHORTFALL 2.5

/* A moment at which a thread held the lock: a look's, or a sample's. */
struct moment {
    uint64_t time, waiting;
    pid_t holder;
    pid_t waiter; /* of a look: one of them */
};

typedef VEC(struct moment) moment_vec;

struct contended_lock {
    struct named_cause name;
    bool has_had_owner;
    uint64_t seen_at;
    pid_vec waiters; /* that it has had */
    moment_vec looks, samples;
    /* While its holder is unknown, until a waiter wakes. */
    uint64_t unowned_waiting;
};

static uint64_t key_of(pid_t pid, const struct lock *lock)
{
    return hash_u64(lock->address) ^ (lock->is_shared ? 0 : (uint32_t)pid);
}

static struct contended_lock *find_lock(const struct holders *holders, pid_t pid,
                                        const struct lock *lock)
{
    return map_get(&holders->locks, key_of(pid, lock)).pointer;
}

static struct contended_lock *lock_of(struct holders *holders, const struct sample *waiter,
                                      enum wait_reason reason, const struct lock *lock)
{
    struct contended_lock *known = find_lock(holders, waiter->pid, lock);
    if (!known) {
        known = xcalloc(1, sizeof *known);
        known->name = cause_names_find(&holders->waits->names, waiter,
                                       &(struct seen_cause){.reason = reason, .lock = *lock});
        known->seen_at = waiter->time;
        map_put_pointer(&holders->locks, key_of(waiter->pid, lock), known);
    }
    return known;
}

static void add_waiter(struct contended_lock *lock, pid_t tid)
{
    vec_for_each (waiter, &lock->waiters)
        if (*waiter == tid)
            return;
    if (lock->waiters.count < WAITER_LIMIT)
        vec_push(&lock->waiters, tid);
}

static void blame_moment(struct holders *holders, const struct contended_lock *lock,
                         struct moment moment, byte_vec *out)
{
    if (moment.waiting)
        blame_log_add(holders->log,
                      &(struct blame_entry){.cause = wait_cause_of(&lock->name),
                                            .tid = moment.holder ?: moment.waiter,
                                            .is_holder_unknown = !moment.holder,
                                            .begin = moment.time,
                                            .end = moment.time,
                                            .waiting = moment.waiting},
                      out);
}

static bool was_off_cpu(const struct waiter *holder, uint64_t time)
{
    if (!holder || !holder->is_waiting || holder->sample.time > time)
        return false;
    return holder->was_preempted ? time - holder->sample.time > BRIEF_PREEMPTION
                                 : holder->has_stack;
}

static void take_holder(struct holders *holders, const struct record *record, byte_vec *out)
{
    const struct seen_holder *seen = finding_of(record);
    struct contended_lock *lock = lock_of(holders, &record->sample, seen->reason, &seen->lock);
    struct moment moment = {.time = seen->seen_at,
                            .waiting = seen->waiting,
                            .holder = seen->holder,
                            .waiter = record->sample.tid};
    lock->seen_at = seen->seen_at;
    lock->has_had_owner |= seen->holder != 0;
    if (!seen->holder && holders->leaves_ownerless && !lock->has_had_owner)
        return;
    if (!seen->holder)
        lock->unowned_waiting += seen->waiting;
    else if (was_off_cpu(waits_find(holders->waits, seen->holder), seen->seen_at))
        blame_moment(holders, lock, moment, out);
    else
        vec_push(&lock->looks, moment);
}

void holders_take_finding(struct holders *holders, const struct record *record, byte_vec *out)
{
    const struct seen_cause *cause = finding_of(record);
    if (record->header->type == RECORD_LOCK_HOLDER)
        take_holder(holders, record, out);
    else if (wait_reason_is_lock(cause->reason))
        add_waiter(lock_of(holders, &record->sample, cause->reason, &cause->lock),
                   record->sample.tid);
}

void holders_take_sample(struct holders *holders, const struct sample *sample, uint64_t period,
                         const struct lock *held)
{
    struct contended_lock *lock = find_lock(holders, sample->pid, held);
    struct moment moment = {.time = sample->time, .holder = sample->tid};
    /* One that sleeps and has had no look yet is most likely at the lock again. */
    for (size_t i = 0; lock && i < lock->waiters.count; i++) {
        const struct waiter *waiter = waits_find(holders->waits, lock->waiters.items[i]);
        if (waiter_sleeps(waiter) &&
            (!waiter->cause.reason || waiter->cause.lock.address == held->address))
            moment.waiting += period;
    }
    if (moment.waiting)
        vec_push(&lock->samples, moment);
}

/* A holder must run to let go. So if only one thread has run since the lock was last seen held,
 * and now a waiter wakes, that was the holder. */
static pid_t find_only_runner(const struct waits *waits, const struct waiter *woken, uint64_t since)
{
    pid_t runner = 0;
    map_for_each (entry, &waits->threads) {
        const struct waiter *other = entry->value.pointer;
        if (other == woken || other->sample.pid != woken->sample.pid ||
            (other->is_waiting && other->sample.time + WAKING_TIME < since))
            continue;
        if (runner)
            return 0;
        runner = other->sample.tid;
    }
    return runner;
}

void holders_end_wait(struct holders *holders, const struct wait_end *end, byte_vec *out)
{
    const struct seen_cause *cause = &end->waiter->cause;
    const struct sample *wait = &end->record->sample;
    struct contended_lock *lock =
        wait_reason_is_lock(cause->reason) ? find_lock(holders, wait->pid, &cause->lock) : NULL;
    if (!lock || !lock->unowned_waiting)
        return;
    bool was_let_in = end->has_woken && !cause->has_timeout && !cause->lock.is_shared;
    pid_t holder = was_let_in ? find_only_runner(holders->waits, end->waiter, lock->seen_at) : 0;
    blame_log_add(holders->log,
                  &(struct blame_entry){.cause = wait_cause_of(&lock->name),
                                        .tid = holder ?: wait->tid,
                                        .is_holder_unknown = !holder,
                                        .begin = end->waiter->sample.time,
                                        .end = wait->time,
                                        .waiting = lock->unowned_waiting},
                  out);
    lock->unowned_waiting = 0;
}

bool holders_can_be_read(const struct holders *holders, pid_t pid, uint64_t futex)
{
    /* A futex lies at one of the first words of its lock. */
    for (uint64_t offset = 0; offset <= LAST_FUTEX_OFFSET; offset += sizeof(uint32_t)) {
        for (int is_shared = 0; is_shared <= 1; is_shared++) {
            const struct contended_lock *lock = find_lock(
                holders, pid, &(struct lock){.address = futex - offset, .is_shared = is_shared});
            if (lock && (!offset || lock->name.reason == WAIT_RWLOCK))
                return lock->has_had_owner;
        }
    }
    return false;
}

struct sum {
    double waiting, squares;
};

static struct sum sum_of(const moment_vec *moments, pid_t holder)
{
    struct sum sum = {0};
    vec_for_each (moment, moments) {
        double waiting = !holder || moment->holder == holder ? (double)moment->waiting : 0;
        sum.waiting += waiting;
        sum.squares += waiting * waiting;
    }
    return sum;
}

/* The part of a holder's waiting that its samples can stand for. */
static double sampled_part(const struct contended_lock *lock, pid_t holder)
{
    struct sum seen = sum_of(&lock->looks, holder);
    struct sum sampled = sum_of(&lock->samples, holder);
    double chance = CHANCE_SHORTFALL * sqrt(seen.squares + sampled.squares);
    if (!lock->samples.count)
        return 0;
    return seen.waiting <= sampled.waiting * USUAL_SHORTFALL + chance
               ? 1
               : sampled.waiting / seen.waiting;
}

static int by_holder(const void *one, const void *other)
{
    return COMPARE(((const struct moment *)one)->holder, ((const struct moment *)other)->holder);
}

static void settle_lock(struct holders *holders, struct contended_lock *lock, byte_vec *out)
{
    double pool = 0;
    double part = 0;
    vec_sort(&lock->looks, by_holder);
    vec_for_each (look, &lock->looks) {
        if (look == lock->looks.items || look->holder != look[-1].holder)
            part = sampled_part(lock, look->holder);
        pool += part * (double)look->waiting;
        blame_moment(holders, lock,
                     (struct moment){.time = look->time,
                                     .waiting = (uint64_t)((1 - part) * (double)look->waiting),
                                     .waiter = look->waiter},
                     out);
    }
    double sampled = sum_of(&lock->samples, 0).waiting;
    vec_for_each (sample, &lock->samples) {
        sample->waiting = (uint64_t)(pool * (double)sample->waiting / sampled);
        blame_moment(holders, lock, *sample, out);
    }
    lock->looks.count = lock->samples.count = 0;
}

static void free_lock(struct contended_lock *lock)
{
    vec_free(&lock->waiters);
    vec_free(&lock->looks);
    vec_free(&lock->samples);
    free(lock);
}

void holders_settle(struct holders *holders, uint64_t time, byte_vec *out)
{
    struct map kept = {0};
    map_for_each (entry, &holders->locks) {
        struct contended_lock *lock = entry->value.pointer;
        settle_lock(holders, lock, out);
        if (lock->seen_at + FORGETTING_TIME > time)
            map_put_pointer(&kept, entry->key, lock);
        else
            free_lock(lock);
    }
    map_free(&holders->locks);
    holders->locks = kept;
}

void holders_free(struct holders *holders)
{
    map_for_each (entry, &holders->locks)
        free_lock(entry->value.pointer);
    map_free(&holders->locks);
}
