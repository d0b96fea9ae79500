#include "sources/waits/blocked_sampler.h"

#include "base/clock.h"

#include <inttypes.h>

/* The rings are not drained meanwhile. The threads that are left come first the next time. */
#define LOOKING_TIME_LIMIT (4 * NS_PER_MS)
#define OVERDUE_AFTER (8 * NS_PER_MS)

static const struct event *event_of_sampler(const struct blocked_sampler *sampler)
{
    return &sampler->options.descriptors->events->all.items[sampler->options.event->index];
}

static const struct host *host_of(const struct blocked_sampler *sampler)
{
    return sampler->options.descriptors->options.host;
}

static uint64_t now_of(const struct blocked_sampler *sampler)
{
    return looker_stamp(&sampler->looker, 0, 0).time;
}

bool blocked_sampler_open(struct blocked_sampler *sampler,
                          const struct blocked_sampler_options *options, struct error *error)
{
    sampler->options = *options;
    sampler->looker = looker_of(&(struct look_options){.host = host_of(sampler),
                                                       .event = options->event,
                                                       .threads = &sampler->threads,
                                                       .listener = options->listener});
    vec_for_each (descriptor, &options->descriptors->all)
        watched_threads_add(&sampler->threads, descriptor->tid, 0);
    return look_timer_open(&sampler->timer, error);
}

bool blocked_sampler_gives_stacks(const struct blocked_sampler *sampler)
{
    return sampler->options.event && looker_copies_stacks(&sampler->looker);
}

void blocked_sampler_follow(struct blocked_sampler *sampler, const byte_vec *records, size_t start)
{
    const struct blocked_sampler_options *options = &sampler->options;
    if (options->event)
        watched_threads_follow(&sampler->threads, options->live, options->event->attr.inherit,
                               records, start);
}

/* The holder's own wait gets the blame, so that must have a stack, however short it is. */
static void look_at_holder(struct blocked_sampler *sampler, struct watched_thread *holder,
                           byte_vec *out)
{
    bool has_had_look = holder->is_blocked && !holder->awaits_look;
    if (has_had_look || !looker_copies_stacks(&sampler->looker))
        return;
    struct look look = look_begin(&sampler->looker, holder, false);
    look_end(&sampler->looker, &look, out);
    holder->was_caught |= look.sight == SIGHT_BLOCKED;
    /* A wait for a lock is left to the look that follows it up. */
    holder->awaits_look &= wait_reason_is_lock(look.cause.reason);
}

/* What was read of a lock at one moment. */
struct holding {
    struct sample at;
    bool is_free;
    struct watched_thread *holder; /* or NULL */
};

static struct holding read_holding(struct blocked_sampler *sampler,
                                   const struct lock_waiter *waiter)
{
    struct memory memory = looker_memory(&sampler->looker, waiter->pid, waiter->tid);
    struct holding holding = {.at = looker_stamp(&sampler->looker, waiter->pid, waiter->tid)};
    struct lock_status status = lock_status_of(&waiter->lock, memory);
    holding.is_free = status.state == LOCK_FREE;
    if (status.state == LOCK_HELD)
        holding.holder =
            watched_threads_find_inner(&sampler->threads, host_of(sampler), waiter->pid,
                                       (pid_t)status.owner, waiter->lock.is_shared);
    return holding;
}

static void tell_holding(struct blocked_sampler *sampler, struct holding holding,
                         const struct lock_waiter *waiter, double waiters, byte_vec *out)
{
    struct seen_holder seen = {.reason = waiter->reason,
                               .lock = waiter->lock,
                               .holder = holding.holder ? holding.holder->tid : 0,
                               .waiting = (uint64_t)(waiters * (double)sampler->turn_length)};
    if (holding.is_free || !seen.waiting)
        return;
    if (holding.holder)
        look_at_holder(sampler, holding.holder, out);
    if (holding.holder && !holding.holder->is_blocked)
        hot_locks_heat(&sampler->hot_locks, seen.waiting);
    holding.at.tid = waiter->tid;
    finding_encode(RECORD_LOCK_HOLDER, (struct bytes){(const void *)&seen, sizeof seen},
                   &sampler->options.event->attr, &holding.at, out);
}

/* By the time that the rings have told of a wait and it has had its look, a short hold is over. */
static void poll_hot_locks(struct blocked_sampler *sampler, byte_vec *out)
{
    struct lock_poll polls[HOT_LOCK_LIMIT];
    size_t count = hot_locks_poll(&sampler->hot_locks, 0, polls);
    for (struct lock_poll *poll = polls; poll < polls + count; poll++) {
        struct holding holding = read_holding(sampler, &poll->waiter);
        pid_t holder = holding.holder ? holding.holder->tid : 0;
        struct memory memory = looker_memory(&sampler->looker, poll->waiter.pid, poll->waiter.tid);
        double waiters =
            holding.is_free ? 0 : lock_poll_count(poll, host_of(sampler), memory, holder);
        tell_holding(sampler, holding, &poll->waiter, waiters, out);
    }
}

static struct lock_waiter waiter_of(const struct lock_wait *wait)
{
    return (struct lock_waiter){
        .pid = wait->pid, .tid = wait->tid, .reason = wait->cause.reason, .lock = wait->cause.lock};
}

/* Takes the waits for one lock, and tells of those that no poll has counted. */
static void find_holder(struct blocked_sampler *sampler, struct lock_wait *waits, size_t count,
                        byte_vec *out)
{
    struct lock_waiter waiter = waiter_of(waits);
    struct holding holding = read_holding(sampler, &waiter);
    size_t uncounted = 0;
    for (size_t i = 0; i < count; i++) {
        waiter = waiter_of(&waits[i]);
        waits[i].holder_seen_at = holding.at.time;
        waits[i].holder = holding.holder ? holding.holder->tid : 0;
        uncounted += hot_locks_add(&sampler->hot_locks, &waiter) ||
                     (holding.holder && holding.holder->tid == waiter.tid);
    }
    tell_holding(sampler, holding, &waiter, (double)uncounted, out);
}

static enum sight look_at(struct blocked_sampler *sampler, struct watched_thread *thread,
                          bool is_at_start, byte_vec *out)
{
    struct look look = look_begin(&sampler->looker, thread, is_at_start);
    thread->awaits_look = false;
    thread->was_caught |= look.sight != SIGHT_RUNNABLE;
    if (wait_reason_is_lock(look.cause.reason) && !thread->is_among_lock_waits) {
        thread->is_among_lock_waits = true;
        vec_push(&sampler->lock_waits, (struct lock_wait){.pid = thread->pid,
                                                          .tid = thread->tid,
                                                          .switched_at = thread->switched_at,
                                                          .cause = look.cause});
        find_holder(sampler, &vec_last(&sampler->lock_waits), 1, out);
    }
    look_end(&sampler->looker, &look, out);
    return look.sight;
}

static void report_deadlock(struct blocked_sampler *sampler, const u32_vec *cycle, byte_vec *out)
{
    struct error text = {0};
    bool is_news = false;
    vec_for_each (index, cycle) {
        const struct lock_wait *wait = &sampler->lock_waits.items[*index];
        /* Each signal makes it a new wait. */
        struct watched_thread *thread = watched_threads_find(&sampler->threads, wait->tid);
        is_news |= !thread->is_deadlocked;
        thread->is_deadlocked = true;
        looker_tell_cause(&sampler->looker, wait->pid, wait->tid, &wait->cause, out);
        if (index == cycle->items)
            error_append(&text, "thread %d waits for a lock that ", wait->tid);
        error_append(&text, index == cycle->items ? "%d holds" : ", which waits for %d",
                     wait->holder);
    }
    if (is_news)
        note(sampler->options.descriptors->options.notes,
             "warning: deadlock: %s. 'uncork report --waits' shows their stacks.", text.message);
}

static bool has_waiting_holder(const struct blocked_sampler *sampler)
{
    vec_for_each (wait, &sampler->lock_waits) {
        const struct watched_thread *holder = watched_threads_find(&sampler->threads, wait->holder);
        if (holder && holder->is_among_lock_waits && !wait->cause.deadlocked_with)
            return true;
    }
    return false;
}

static void follow_lock_waits(struct blocked_sampler *sampler, byte_vec *out)
{
    lock_wait_vec *waits = &sampler->lock_waits;
    lock_waits_update(waits, &sampler->threads);
    u32_vec cycle = {0};
    while (has_waiting_holder(sampler) && lock_waits_find_deadlock(waits, &cycle))
        report_deadlock(sampler, &cycle, out);
    vec_free(&cycle);
    for (size_t i = 0, count; i < waits->count; i += count) {
        count = lock_waits_count_alike(waits, i);
        find_holder(sampler, &waits->items[i], count, out);
    }
}

static void look_at_sleepers(struct blocked_sampler *sampler, byte_vec *out)
{
    u32_vec *sleepers = &sampler->threads.sleepers;
    uint64_t deadline = monotonic_ns() + LOOKING_TIME_LIMIT;
    size_t done = 0;
    for (; done < sleepers->count && monotonic_ns() < deadline; done++) {
        struct watched_thread *thread =
            watched_threads_find(&sampler->threads, (pid_t)sleepers->items[done]);
        if (!thread)
            continue;
        if (thread->awaits_look)
            look_at(sampler, thread, false, out);
        thread->is_queued = false;
    }
    sleepers->count -= done;
    if (sleepers->count)
        memmove(sleepers->items, sleepers->items + done, sleepers->count * sizeof *sleepers->items);
}

/* Short waits are sampled, but a long one must get its look whatever that costs. */
static bool has_overdue(const struct blocked_sampler *sampler)
{
    uint64_t now = now_of(sampler);
    vec_for_each (tid, &sampler->threads.sleepers) {
        const struct watched_thread *thread = watched_threads_find(&sampler->threads, (pid_t)*tid);
        if (thread && thread->awaits_look && thread->switched_at + OVERDUE_AFTER < now)
            return true;
    }
    return false;
}

void blocked_sampler_look(struct blocked_sampler *sampler, byte_vec *records)
{
    if (!look_timer_is_due(&sampler->timer))
        return;
    look_timer_begin_turn(&sampler->timer);
    uint64_t now = now_of(sampler);
    sampler->turn_length = now - sampler->turn_at;
    sampler->turn_at = now;
    poll_hot_locks(sampler, records);
    follow_lock_waits(sampler, records);
    look_at_sleepers(sampler, records);
    looker_rest(&sampler->looker);
    look_timer_restart(&sampler->timer, sampler->threads.missed);
    if (has_overdue(sampler))
        look_timer_hurry(&sampler->timer);
    sampler->threads.missed = 0;
}

static bool is_blocked(const struct blocked_sampler *sampler, struct watched_thread *thread)
{
    struct thread_status status;
    if (!thread_read_status(host_of(sampler), thread->tid, &status))
        return false;
    thread->pid = status.pid;
    return strchr("SDTtI", status.state);
}

/* This look starts a wait, which would never end if the thread had ended meanwhile. */
static void look_at_start(struct blocked_sampler *sampler, struct watched_thread *thread,
                          byte_vec *records)
{
    size_t before = records->count;
    thread->is_blocked = is_blocked(sampler, thread) &&
                         look_at(sampler, thread, true, records) != SIGHT_RUNNABLE &&
                         is_blocked(sampler, thread);
    if (!thread->is_blocked)
        records->count = before;
}

static void switch_all_threads(struct blocked_sampler *sampler, uint16_t misc, byte_vec *records)
{
    struct sample all = looker_stamp(&sampler->looker, 0, LOOKER_ALL_THREADS);
    size_t start = record_begin(records, PERF_RECORD_SWITCH, misc);
    record_end_with_id(records, start, &sampler->options.event->attr, &all);
}

void blocked_sampler_split_waits(struct blocked_sampler *sampler, byte_vec *records)
{
    if (sampler->is_measuring)
        switch_all_threads(sampler, LOOKER_MISC_SPLIT, records);
}

void blocked_sampler_note_switch(struct blocked_sampler *sampler, byte_vec *records)
{
    if (!sampler->options.event || sampler->is_measuring == event_of_sampler(sampler)->enabled)
        return;
    sampler->is_measuring = !sampler->is_measuring;
    switch_all_threads(sampler, sampler->is_measuring ? 0 : PERF_RECORD_MISC_SWITCH_OUT, records);

    sampler->turn_at = now_of(sampler);
    sampler->turn_length = sampler->lock_waits.count = 0;
    map_for_each (entry, &sampler->threads.by_tid) {
        struct watched_thread *thread = entry->value.pointer;
        thread->awaits_look = thread->is_among_lock_waits = false;
        if (sampler->is_measuring)
            look_at_start(sampler, thread, records);
    }
    looker_rest(&sampler->looker);
    if (sampler->is_measuring)
        look_timer_restart(&sampler->timer, 0);
    else
        look_timer_stop(&sampler->timer);
}

void blocked_sampler_note_refusals(const struct blocked_sampler *sampler, const struct notes *notes)
{
    const struct looker *looker = &sampler->looker;
    if (looker->refusals)
        note(notes,
             "warning: %" PRIu64 " looks at blocked threads were refused (%s), so those waits %s. "
             "Looking takes the right to ptrace a thread: run as root, or see "
             "kernel.yama.ptrace_scope.",
             looker->refusals, strerror(looker->refused_because),
             looker_copies_stacks(looker) ? "are [unattributed]" : "have no reason");
}

void blocked_sampler_free(struct blocked_sampler *sampler)
{
    look_timer_close(&sampler->timer);
    looker_free(&sampler->looker);
    watched_threads_free(&sampler->threads);
    vec_free(&sampler->lock_waits);
}
