#include "sources/waits/holders.h"

#include "base/clock.h"

#include <math.h>

/* A look or a reader preempts a holder for less than this, which then counts as running. */
#define BRIEF_PREEMPTION NS_PER_MS
/* A waiter that has been woken may seem to sleep for this long. */
#define WAKING_TIME (150 * NS_PER_US)
#define LAST_FUTEX_OFFSET 12
#define MISSED_NAPS_FOR_EACH 2
/* A waiter that ends so soon after it woke may have been killed, and not let in. */
#define DYING_TIME (50 * NS_PER_MS)
#define FORGETTING_TIME (10 * NS_PER_S)
/* Samples may fall short of a holder's waiting by this factor, since some reads fail, and by so
 * many standard deviations. The rest it has spent where this user gets no samples. */
#define USUAL_SHORTFALL 1.25
#define CHANCE_SHORTFALL 2.5

/* A moment at which a thread held the lock: a look's, or a sample's. */
struct moment {
    uint64_t time, waiting;
    pid_t holder;
    pid_t waiter;    /* of a look: one of them */
    uint64_t length; /* of the holder's nap */
};

typedef VEC(struct moment) moment_vec;

/* The end of a wait for a lock that stores no owner. */
struct handover {
    pid_t waiter, holder; /* 0 for one that is unknown */
    uint64_t begin, end, waiting;
};

struct contended_lock {
    struct named_cause name;
    bool shows_owner;
    uint64_t seen_at;
    moment_vec looks, samples; /* of holders that ran */
    moment_vec preemptions;    /* without a stack, which is like that of any sample */
    /* Of holders that had just gone to sleep. A look at such a one often comes too late. */
    moment_vec naps, missed_naps;
    /* While its holder is unknown, until a waiter wakes. */
    uint64_t unowned_waiting;
    VEC(struct handover) handovers;
};

struct sleeping_holder {
    struct contended_lock *lock;
    struct moment moment;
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

static void take_holder_off_cpu(struct holders *holders, struct contended_lock *lock,
                                const struct waiter *holder, struct moment moment, byte_vec *out)
{
    if (holder->was_woken)
        vec_push(&lock->missed_naps, moment);
    else if (holder->was_preempted && moment.time - holder->sample.time < BRIEF_PREEMPTION)
        vec_push(&lock->looks, moment);
    else if (holder->has_stack)
        blame_moment(holders, lock, moment, out);
    else if (holder->was_preempted)
        vec_push(&lock->preemptions, moment);
    else
        vec_push(&holders->sleeping, (struct sleeping_holder){.lock = lock, .moment = moment});
}

void holders_take_finding(struct holders *holders, const struct record *record, byte_vec *out)
{
    const struct seen_holder *seen = finding_of(record);
    struct contended_lock *lock = lock_of(holders, &record->sample, seen->reason, &seen->lock);
    const struct waiter *holder = waits_find(holders->waits, seen->holder);
    struct moment moment = {.time = record->sample.time,
                            .waiting = seen->waiting,
                            .holder = seen->holder,
                            .waiter = record->sample.tid};
    lock->seen_at = moment.time;
    /* A mutex lacks its owner only for a moment, but readers hold an rwlock for long. */
    lock->shows_owner = seen->holder || (lock->shows_owner && seen->reason != WAIT_RWLOCK);
    if (!seen->holder)
        lock->unowned_waiting +=
            lock->shows_owner || !holders->leaves_ownerless ? seen->waiting : 0;
    else if (!holder || !holder->is_waiting)
        vec_push(&lock->looks, moment);
    else
        take_holder_off_cpu(holders, lock, holder, moment, out);
}

void holders_take_sample(struct holders *holders, const struct sample *sample, uint64_t period,
                         const struct held_lock *held)
{
    struct contended_lock *lock = find_lock(holders, sample->pid, &held->lock);
    if (lock && period)
        vec_push(&lock->samples,
                 (struct moment){.time = sample->time,
                                 .waiting = (uint64_t)(held->waiters * (double)period),
                                 .holder = sample->tid});
}

static void end_naps(struct holders *holders, const struct sample *wait)
{
    size_t kept = 0;
    vec_for_each (sleeping, &holders->sleeping) {
        struct contended_lock *lock = sleeping->lock;
        sleeping->moment.length = wait->period;
        if (sleeping->moment.holder != wait->tid)
            holders->sleeping.items[kept++] = *sleeping;
        else
            vec_push(wait->ip ? &lock->naps : &lock->missed_naps, sleeping->moment);
    }
    holders->sleeping.count = kept;
}

/* A holder must run to let go. So if only one thread has run since the lock was last seen held,
 * and now a waiter wakes, that was the holder. */
static pid_t find_only_runner(const struct waits *waits, const struct waiter *woken, uint64_t since)
{
    if (waits->ended_at + WAKING_TIME >= since)
        return 0;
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

void holders_end_wait(struct holders *holders, const struct wait_end *end)
{
    const struct seen_cause *cause = &end->waiter->cause;
    const struct sample *wait = &end->record->sample;
    end_naps(holders, wait);
    struct contended_lock *lock =
        wait_reason_is_lock(cause->reason) ? find_lock(holders, wait->pid, &cause->lock) : NULL;
    if (!lock || !lock->unowned_waiting)
        return;
    bool was_let_in = end->has_woken && !cause->has_timeout && !cause->lock.is_shared;
    pid_t holder = was_let_in ? find_only_runner(holders->waits, end->waiter, lock->seen_at) : 0;
    vec_push(&lock->handovers, (struct handover){.waiter = wait->tid,
                                                 .holder = holder,
                                                 .begin = end->waiter->sample.time,
                                                 .end = wait->time,
                                                 .waiting = lock->unowned_waiting});
    lock->unowned_waiting = 0;
}

void holders_take_exit(struct holders *holders, pid_t tid, uint64_t time)
{
    map_for_each (entry, &holders->locks) {
        struct contended_lock *lock = entry->value.pointer;
        vec_for_each (handover, &lock->handovers)
            if (handover->waiter == tid && handover->end + DYING_TIME > time)
                handover->holder = 0;
    }
}

bool holders_can_be_read(const struct holders *holders, pid_t pid, uint64_t futex)
{
    /* A futex lies at one of the first words of its lock. */
    for (uint64_t offset = 0; offset <= LAST_FUTEX_OFFSET; offset += sizeof(uint32_t)) {
        for (int is_shared = 0; is_shared <= 1; is_shared++) {
            const struct contended_lock *lock = find_lock(
                holders, pid, &(struct lock){.address = futex - offset, .is_shared = is_shared});
            if (lock && (!offset || lock->name.reason == WAIT_RWLOCK))
                return lock->shows_owner;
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

static void blame_unknown(struct holders *holders, const struct contended_lock *lock,
                          const struct moment *look, double part, byte_vec *out)
{
    blame_moment(holders, lock,
                 (struct moment){.time = look->time,
                                 .waiting = (uint64_t)(part * (double)look->waiting),
                                 .waiter = look->waiter},
                 out);
}

static double rarity_of(const struct moment *nap)
{
    return (double)nap->waiting / (double)nap->length;
}

/* The naps that were caught stand for those that were missed, within reason. The shorter one is,
 * the more like it are missed. */
static void settle_naps(struct holders *holders, struct contended_lock *lock, byte_vec *out)
{
    double missed = sum_of(&lock->missed_naps, 0).waiting;
    double shared = MIN(missed, sum_of(&lock->naps, 0).waiting * MISSED_NAPS_FOR_EACH);
    double rarities = 0;
    vec_for_each (nap, &lock->naps)
        rarities += rarity_of(nap);
    vec_for_each (nap, &lock->naps) {
        nap->waiting += (uint64_t)(shared * rarity_of(nap) / rarities);
        blame_moment(holders, lock, *nap, out);
    }
    vec_for_each (nap, &lock->missed_naps)
        blame_unknown(holders, lock, nap, 1 - shared / missed, out);
    lock->naps.count = lock->missed_naps.count = 0;
}

static void settle_running(struct holders *holders, struct contended_lock *lock, byte_vec *out)
{
    double pool = sum_of(&lock->preemptions, 0).waiting;
    double part = 0;
    vec_sort(&lock->looks, by_holder);
    vec_for_each (look, &lock->looks) {
        if (look == lock->looks.items || look->holder != look[-1].holder)
            part = sampled_part(lock, look->holder);
        pool += part * (double)look->waiting;
        blame_unknown(holders, lock, look, 1 - part, out);
    }
    for (size_t i = 0; !lock->samples.count && i < lock->preemptions.count; i++)
        blame_moment(holders, lock, lock->preemptions.items[i], out);
    double sampled = sum_of(&lock->samples, 0).waiting;
    vec_for_each (sample, &lock->samples) {
        sample->waiting = (uint64_t)(pool * (double)sample->waiting / sampled);
        blame_moment(holders, lock, *sample, out);
    }
    lock->looks.count = lock->samples.count = lock->preemptions.count = 0;
}

static void settle_handovers(struct holders *holders, struct contended_lock *lock, byte_vec *out)
{
    vec_for_each (handover, &lock->handovers)
        blame_log_add(holders->log,
                      &(struct blame_entry){.cause = wait_cause_of(&lock->name),
                                            .tid = handover->holder ?: handover->waiter,
                                            .is_holder_unknown = !handover->holder,
                                            .begin = handover->begin,
                                            .end = handover->end,
                                            .waiting = handover->waiting},
                      out);
    lock->handovers.count = 0;
}

static void free_lock(struct contended_lock *lock)
{
    vec_free(&lock->handovers);
    vec_free(&lock->preemptions);
    vec_free(&lock->naps);
    vec_free(&lock->missed_naps);
    vec_free(&lock->looks);
    vec_free(&lock->samples);
    free(lock);
}

void holders_settle(struct holders *holders, uint64_t time, byte_vec *out)
{
    struct map kept = {0};
    /* Their waits are still going on. */
    vec_for_each (sleeping, &holders->sleeping)
        blame_moment(holders, sleeping->lock, sleeping->moment, out);
    holders->sleeping.count = 0;
    map_for_each (entry, &holders->locks) {
        struct contended_lock *lock = entry->value.pointer;
        settle_handovers(holders, lock, out);
        settle_naps(holders, lock, out);
        settle_running(holders, lock, out);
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
    vec_free(&holders->sleeping);
}
