#include "sources/waits/wakers.h"

#include "base/clock.h"
#include "host/tracefs.h"
#include "measure/sampling.h"
#include "perfdata/wait.h"
#include "sources/waits/look.h"
#include "unwind/unwind.h"

/* Threads of a pool that end this soon after their wake-up were idle, and nobody kept them. */
#define ENDING_TIME (100 * NS_PER_MS)

#define LOWEST_ADDRESS ((uint64_t)64 * KIB)

struct common_fields {
    uint16_t type;
    uint8_t flags, preempt_count;
    int32_t pid;
};

struct queue {
    uint64_t length;
    uint64_t since;      /* its start, or its last wake-up */
    uint64_t waiting;    /* from then... */
    uint64_t counted_to; /* ...up to this time */
};

struct sleeper {
    uint64_t argument; /* its call's first: a futex, a descriptor, a set of those */
    uint64_t call;     /* if that is no address, a hash of the kernel's frames; otherwise 0 */
    bool is_queued;
    uint64_t since;
};

struct wake_up {
    struct blame_entry entry;
    struct named_cause cause;
    pid_t woken;
    uint64_t stack; /* of that, as a hash */
    bool had_company, has_ended;
};

size_t wakers_find_woken_offset(const struct host *host)
{
    struct tracefs tracefs;
    struct error none;
    char *format =
        tracefs_find(&tracefs, host, &none) ? tracefs_format(&tracefs, WAKING_TRACEPOINT) : NULL;
    const char *field = format ? strstr(format, " pid;") : NULL;
    const char *offset = field ? strstr(field, "offset:") : NULL;
    size_t found = offset ? strtoul(offset + strlen("offset:"), NULL, 10) : 0;
    free(format);
    return found;
}

static struct sleeper *sleeper_of(struct wakers *wakers, pid_t tid)
{
    struct sleeper *sleeper = map_get(&wakers->sleepers, (uint32_t)tid).pointer;
    if (!sleeper) {
        sleeper = xcalloc(1, sizeof *sleeper);
        map_put_pointer(&wakers->sleepers, (uint32_t)tid, sleeper);
    }
    return sleeper;
}

static uint64_t key_of(pid_t pid, const struct sleeper *sleeper)
{
    return hash_u64(sleeper->argument) ^ sleeper->call ^ (uint32_t)pid;
}

static struct queue *queue_at(struct wakers *wakers, uint64_t key, uint64_t time)
{
    struct queue *queue = map_get(&wakers->queues, key).pointer;
    if (!queue) {
        queue = xmalloc(sizeof *queue);
        *queue = (struct queue){.since = time, .counted_to = time};
        map_put_pointer(&wakers->queues, key, queue);
    }
    queue->waiting += queue->length * (time - MIN(time, queue->counted_to));
    queue->counted_to = MAX(time, queue->counted_to);
    return queue;
}

static void join_queue(struct wakers *wakers, struct sleeper *sleeper, const struct sample *at)
{
    sleeper->is_queued = true;
    sleeper->since = at->time;
    queue_at(wakers, key_of(at->pid, sleeper), at->time)->length++;
}

/* Returns its own part of the queue's waiting, which it takes along. */
static uint64_t leave_queue(struct wakers *wakers, struct sleeper *sleeper, pid_t pid,
                            uint64_t time)
{
    if (!sleeper->is_queued)
        return 0;
    sleeper->is_queued = false;
    uint64_t key = key_of(pid, sleeper);
    struct queue *queue = queue_at(wakers, key, time);
    uint64_t own = MIN(queue->waiting, queue->counted_to - MAX(sleeper->since, queue->since));
    queue->waiting -= own;
    if (!--queue->length) {
        map_remove(&wakers->queues, key);
        free(queue);
    }
    return own;
}

void wakers_take_wait_record(struct wakers *wakers, const struct record *record)
{
    const struct sample *sample = &record->sample;
    const uint16_t how = PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
    uint32_t type = record->header->type;
    if (sample->tid <= 0)
        return;
    struct sleeper *sleeper = sleeper_of(wakers, sample->tid);
    if (type == PERF_RECORD_SAMPLE && !sample_is_look(sample)) {
        leave_queue(wakers, sleeper, sample->pid, sample->time);
        sleeper->argument = sampled_first_argument(&record->event->attr, sample);
        sleeper->call =
            sleeper->argument + LOWEST_ADDRESS < 2 * LOWEST_ADDRESS
                ? hash_bytes(sample->chain.items, sample->chain.count * sizeof(uint64_t))
                : 0;
    } else if (type == PERF_RECORD_SWITCH && !sleeper->is_queued &&
               (record->header->misc & how) == PERF_RECORD_MISC_SWITCH_OUT) {
        join_queue(wakers, sleeper, sample);
    } else if (type == RECORD_WAIT_CAUSE && !sleeper->is_queued) {
        /* It may have been blocked since before the measuring. */
        const struct waiter *waiter = waits_find(wakers->holders->waits, sample->tid);
        const struct seen_cause *cause = finding_of(record);
        if (waiter_sleeps(waiter) && record_cpu_mode(waiter->misc) == PERF_RECORD_MISC_USER) {
            sleeper->argument = cause->lock.address ?: (uint32_t)sample->tid;
            sleeper->call = 0;
            join_queue(wakers, sleeper, sample);
        }
    }
}

/* Waiting for another to end is no contention, and looks know more about some locks. */
static bool is_blamed_here(const struct wakers *wakers, const struct waiter *waiter,
                           const struct sleeper *sleeper, enum wait_reason reason)
{
    return reason != WAIT_THREAD && reason != WAIT_CHILD && reason != WAIT_GIL &&
           !(waiter->misc & WAIT_MISC_GIL) &&
           !holders_can_be_read(wakers->holders, waiter->sample.pid, sleeper->argument);
}

/* Inside a pid namespace, the tracepoint's ids are not those of the records. */
static pid_t find_woken(const struct wakers *wakers, const struct sample *waking)
{
    struct common_fields common;
    int32_t woken;
    if (waking->raw.size < MAX(sizeof common, wakers->woken_offset + sizeof woken))
        return 0;
    memcpy(&common, waking->raw.data, sizeof common);
    memcpy(&woken, waking->raw.data + wakers->woken_offset, sizeof woken);
    return common.pid == waking->tid ? woken : 0;
}

void wakers_take_waking(struct wakers *wakers, const struct sample *waking, byte_vec *out)
{
    struct waits *waits = wakers->holders->waits;
    pid_t woken = find_woken(wakers, waking);
    const struct waiter *waiter = waits_find(waits, woken);
    struct sleeper *sleeper = map_get(&wakers->sleepers, (uint32_t)woken).pointer;
    /* The woken thread's event also reports a waker that is not measured. */
    if (!waiter || !sleeper || !sleeper->is_queued ||
        (waking->pid != waiter->sample.pid && !waits_find(waits, waking->tid)))
        return;
    struct queue *queue = queue_at(wakers, key_of(waiter->sample.pid, sleeper), waking->time);
    struct named_cause cause = waits_cause_of(waits, waiter);
    struct blame_entry entry = {.cause = wait_cause_of(&cause),
                                .tid = waking->tid,
                                .begin = queue->since,
                                .end = queue->counted_to,
                                .waiting = queue->waiting};
    bool had_company = queue->length > 1;
    queue->since = queue->counted_to;
    queue->waiting = 0;
    leave_queue(wakers, sleeper, waiter->sample.pid, waking->time);
    if (!entry.waiting || !is_blamed_here(wakers, waiter, sleeper, cause.reason))
        return;
    if (entry.end - entry.begin > ENDING_TIME && !wait_reason_is_lock(cause.reason))
        vec_push(&wakers->recent, (struct wake_up){.entry = entry,
                                                   .cause = cause,
                                                   .woken = woken,
                                                   .stack = waiter_stack_hash(waiter),
                                                   .had_company = had_company});
    else
        blame_log_add(wakers->holders->log, &entry, out);
}

void wakers_take_exit(struct wakers *wakers, const struct record *record)
{
    pid_t tid = record->body.task.tid;
    for (size_t i = wakers->recent.count;
         i-- && wakers->recent.items[i].entry.end + ENDING_TIME > record->sample.time;)
        if (wakers->recent.items[i].woken == tid)
            wakers->recent.items[i].has_ended = true;
    struct sleeper *sleeper = sleeper_of(wakers, tid);
    leave_queue(wakers, sleeper, record->body.task.pid, record->sample.time);
    map_remove(&wakers->sleepers, (uint32_t)tid);
    free(sleeper);
}

void wakers_end_wait(struct wakers *wakers, const struct wait_end *end, byte_vec *out)
{
    const struct sample *wait = &end->record->sample;
    struct sleeper *sleeper = sleeper_of(wakers, wait->tid);
    bool goes_on = sleeper->is_queued && !end->has_woken;
    uint64_t unblamed = leave_queue(wakers, sleeper, wait->pid, wait->time);
    struct wait_cause cause = wait_details_of(wait).cause;
    if (goes_on)
        join_queue(wakers, sleeper, wait);
    if (unblamed && wait_reason_is_lock(cause.reason) &&
        is_blamed_here(wakers, end->waiter, sleeper, cause.reason))
        blame_log_add(wakers->holders->log,
                      &(struct blame_entry){.cause = cause,
                                            .tid = wait->tid,
                                            .is_holder_unknown = true,
                                            .begin = wait->time - MIN(unblamed, wait->period),
                                            .end = wait->time,
                                            .waiting = MIN(unblamed, wait->period)},
                      out);
}

void wakers_settle(struct wakers *wakers, uint64_t time, byte_vec *out)
{
    /* In some pools each thread has a futex of its own, but they all have one stack. */
    struct map ended = {0};
    vec_for_each (wake_up, &wakers->recent)
        if (wake_up->has_ended)
            map_put_number(&ended, wake_up->stack, map_get(&ended, wake_up->stack).number + 1);
    size_t kept = 0;
    vec_for_each (wake_up, &wakers->recent) {
        wake_up->entry.cause = wait_cause_of(&wake_up->cause);
        wake_up->had_company |= map_get(&ended, wake_up->stack).number > 1;
        if (wake_up->entry.end + ENDING_TIME > time)
            wakers->recent.items[kept++] = *wake_up;
        else if (!wake_up->has_ended || !wake_up->had_company)
            blame_log_add(wakers->holders->log, &wake_up->entry, out);
    }
    map_free(&ended);
    wakers->recent.count = kept;
}

void wakers_free(struct wakers *wakers)
{
    map_for_each (entry, &wakers->sleepers)
        free(entry->value.pointer);
    map_for_each (entry, &wakers->queues)
        free(entry->value.pointer);
    map_free(&wakers->sleepers);
    map_free(&wakers->queues);
    vec_free(&wakers->recent);
}
