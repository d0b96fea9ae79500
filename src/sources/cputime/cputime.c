#include "sources/cputime/cputime.h"

#include "base/clock.h"
#include "host/cpu_time.h"
#include "host/namespaces.h"
#include "measure/sampling.h"

#include <stdio.h>

/* A thread is watched once so many of its tasks have ended, and until none has for this long. */
#define SPAWNED_PROCESSES 2
#define SPAWNED_THREADS 8
#define WATCH_NS NS_PER_S
/* Bursts are worth their cost while tails are more than this part of the time. */
#define NOTABLE_TAILS 50
#define STALL_NS (100 * NS_PER_MS)
#define ANNOUNCING_NS (100 * NS_PER_MS)
#define HALF_LIFE (250 * NS_PER_MS)
/* A clock that is faster than this leaves tails that bursts could hardly look into. */
#define LEAST_PERIOD_FOR_BURSTS (200 * NS_PER_US)
/* With less, the timer's own interrupts make it skip periods. */
#define LEAST_STEADY_PERIOD (50 * NS_PER_US)

/* What each sample stands for; 0 if that is not a fixed time. */
static uint64_t period_of(const struct event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    bool is_cycles = event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES);
    if (attr->freq && attr->sample_freq && (is_cycles || event_is_clock(event)))
        return NS_PER_S / attr->sample_freq;
    return event_is_clock(event) ? attr->sample_period : 0;
}

/* Whoever asks for one privilege level wants no account of the other. */
static const struct event *choose_event(const struct event_list *events)
{
    vec_for_each (event, &events->all) {
        const struct perf_event_attr *attr = &event->attr;
        if (period_of(event) && !event->cpu_wide && !attr->write_backward && !attr->exclude_user &&
            (!attr->exclude_kernel || event->user_only))
            return event;
    }
    return NULL;
}

static uint64_t now_of(const struct cputime *cputime)
{
    return record_clock_ns(tracker_of(cputime->measurement->options.events)->attr.clockid);
}

static void meet_command(struct cputime *cputime)
{
    const struct workload *command = &cputime->measurement->workload;
    struct task_table *table = &cputime->ledger.table;
    static const struct perf_event_header fork = {.type = PERF_RECORD_FORK};
    task_table_note(table,
                    &(struct record){.header = &fork,
                                     .sample.time = now_of(cputime),
                                     .body.task = {.pid = command->pid, .tid = command->pid}});
    task_table_apply(table, cputime->ledger.host);
}

void cputime_start(struct cputime *cputime, const struct measurement *measurement,
                   const struct metadata *live, bool keeps_stack_space)
{
    const struct event_list *events = measurement->options.events;
    const struct event *event = choose_event(events);
    const struct host *host = measurement->options.open.host;
    enum target_kind kind = measurement->target.kind;
    *cputime = (struct cputime){.measurement = measurement, .live = live, .event = event};
    cputime->ledger.host = host;
    if (kind == TARGET_COMMAND)
        meet_command(cputime);
    if (!event)
        return;

    size_t index = event_index(events, event);
    uint64_t period = period_of(event);
    bool is_on = kind == TARGET_COMMAND && !measurement->descriptors.options.paused;
    cputime->ledger = (struct ledger){
        .host = host,
        .fine = &cputime->fine,
        .period = period,
        .lacks_kernel = event->user_only,
        .is_on = is_on,
        .counts_processes = kind != TARGET_THREADS && event->attr.inherit,
        .is_complete = is_on,
        .table = cputime->ledger.table,
        .pools = {.period = period, .lacks_kernel = event->user_only},
        .log = {.event = (uint32_t)index, .period = period},
        .settled_at = now_of(cputime),
        .lost_at = period < LEAST_STEADY_PERIOD ? UINT64_MAX / 2 : 0,
    };
    cputime->fine = (struct fine_sampler){
        .clock = event,
        .clock_id = live->events.items[index]->ids.items[0],
        .clock_period = period,
        .keeps_stack_space = keeps_stack_space,
        .host = host,
        .is_refused = !event->attr.inherit,
    };
}

static bool is_attached(const struct cputime *cputime, pid_t tid)
{
    vec_for_each (descriptor, &cputime->measurement->descriptors.all)
        if (descriptor->tid == tid)
            return true;
    return false;
}

/* Records also name threads that are not measured: those beside -t's, and uninherited children. */
static bool tells_of_measured_task(const struct cputime *cputime, const struct record *record)
{
    const struct measurement *measurement = cputime->measurement;
    uint32_t type = record->header->type;
    if (type == PERF_RECORD_FORK)
        return record->sample.time && tracker_of(measurement->options.events)->attr.inherit;
    if (type == PERF_RECORD_COMM && measurement->target.kind == TARGET_THREADS)
        return record->sample.time || is_attached(cputime, record->body.comm.tid);
    return type == PERF_RECORD_COMM || type == PERF_RECORD_EXIT;
}

static void take_record(struct cputime *cputime, const struct record *record)
{
    struct ledger *ledger = &cputime->ledger;
    const struct event_list *events = cputime->measurement->options.events;
    uint32_t type = record->header->type;
    if (type == PERF_RECORD_SAMPLE) {
        /* One event becomes several where there are several kinds of core. */
        const struct event *event = &events->all.items[record->event->index];
        /* A kernel that skips periods of a fast clock may add them to the next sample's. */
        uint64_t ns = MAX(event_is_clock(event) ? record->sample.period : 0, ledger->period);
        if (record->sample.tid > 0 && event->origin == cputime->event->origin &&
            period_of(event) == ledger->period)
            ledger_add_sample(ledger, &record->sample, ns);
    } else if (type == PERF_RECORD_LOST || type == PERF_RECORD_THROTTLE) {
        ledger->lost_at = MAX(ledger->lost_at, now_of(cputime));
    } else if (tells_of_measured_task(cputime, record)) {
        task_table_note(&ledger->table, record);
    }
}

static bool is_idle(const struct cputime *cputime)
{
    return !cputime->event && cputime->measurement->target.kind != TARGET_COMMAND;
}

void cputime_follow(struct cputime *cputime, const byte_vec *records, size_t start)
{
    for (size_t at = start; at < records->count && !is_idle(cputime);) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        struct record record;
        at += header->size;
        if ((cputime->event || header->type != PERF_RECORD_SAMPLE) &&
            record_decode(cputime->live, header, &record) && record.event)
            take_record(cputime, &record);
    }
}

static bool is_in_tail(const struct cputime *cputime, const struct counted_task *task,
                       uint64_t time, uint64_t now)
{
    if (task->ended_at)
        return task->tail_start && time >= task->tail_start;
    return fine_sampler_has_watched(&cputime->fine, task) &&
           run_history_total(&task->history, now) < cputime->ledger.period;
}

/* Of the bursts' samples, a random few are kept: one for each period of the tails. Each then weighs
 * what any other sample does, in every view and in every other reader. */
static void choose_fine_samples(struct cputime *cputime, uint64_t now, byte_vec *out)
{
    struct fine_sampler *fine = &cputime->fine;
    while (fine->samples.count) {
        struct fine_sample *drawn =
            &fine->samples.items[fine_sampler_draw(fine, fine->samples.count)];
        const struct counted_task *task = task_table_find(&cputime->ledger.table, drawn->tid);
        const struct perf_event_header *header =
            (const void *)(fine->encoded.items + drawn->offset);
        if (task && cputime->ledger.is_on && is_in_tail(cputime, task, drawn->time, now) &&
            pools_take_sample(&cputime->ledger.pools, task_name_at(task, drawn->time)))
            pack_bytes(out, header, header->size);
        *drawn = fine->samples.items[--fine->samples.count];
    }
    fine->encoded.count = 0;
}

static void close_ended(struct cputime *cputime, uint64_t now, byte_vec *out)
{
    struct task_table *table = &cputime->ledger.table;
    vec_for_each (task, &table->ended)
        ledger_close(&cputime->ledger, *task, out);
    choose_fine_samples(cputime, now, out);
    vec_for_each (task, &table->ended) {
        struct counted_task *parent = task_table_find(table, (*task)->parent_tid);
        if ((*task)->tail_start)
            fine_sampler_adapt(&cputime->fine,
                               run_history_total(&(*task)->history, (*task)->ended_at));
        fine_sampler_forget(&cputime->fine, *task);
        if (parent && !parent->ended_at &&
            (parent->ended_processes >= SPAWNED_PROCESSES ||
             parent->ended_threads >= SPAWNED_THREADS))
            fine_sampler_cover(&cputime->fine, parent);
        cputime->last_ending = now;
    }
    task_table_remove_ended(table);
}

/* A region that waits must not get its neighbour's time in the kernel, so a thread that has both
 * regions and such time has its switches watched. Returns whether there is one. */
static bool watch_regions(struct cputime *cputime)
{
    bool is_needed = false;
    map_for_each (entry, &cputime->measurement->marks.tracker.threads) {
        struct counted_task *task = task_table_find(&cputime->ledger.table, (pid_t)entry->key);
        if (!task || !task->process->kernel_ns || !task->is_logged)
            continue;
        if (!task->history.keeps_many)
            fine_sampler_cover(&cputime->fine, task);
        is_needed = task->history.keeps_many = true;
    }
    return is_needed;
}

static void steer_fine_sampler(struct cputime *cputime, uint64_t now)
{
    struct ledger *ledger = &cputime->ledger;
    const struct event *event = cputime->event;
    if (now - cputime->faded_at >= HALF_LIFE) {
        ledger->recent_ns /= 2;
        ledger->recent_tails_ns /= 2;
        cputime->faded_at = now;
    }
    bool can_burst = event_is_clock(event) && !(event->attr.sample_type & PERF_SAMPLE_READ) &&
                     ledger->period >= LEAST_PERIOD_FOR_BURSTS;
    fine_sampler_steer(
        &cputime->fine, watch_regions(cputime) || now < cputime->last_ending + WATCH_NS,
        can_burst && ledger->is_on && ledger->recent_tails_ns > ledger->recent_ns / NOTABLE_TAILS);
}

/* What is left without a name goes under the command, or else under the first process. */
static void name_command(struct cputime *cputime)
{
    const struct measurement *measurement = cputime->measurement;
    const pid_vec *attached = &measurement->target.pids;
    const struct counted_task *first = task_table_find(
        &cputime->ledger.table, attached->count ? attached->items[0] : measurement->workload.pid);
    struct pool *pool = &cputime->ledger.pools.command;
    if (first) {
        pool->pid = first->tid;
        pool->tid = UNSAMPLED_MANY_THREADS;
        memcpy(pool->name, first->name, sizeof pool->name);
    }
}

static uint64_t timeval_ns(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * NS_PER_US;
}

static void settle(struct cputime *cputime, uint64_t now, byte_vec *out)
{
    const struct measurement *measurement = cputime->measurement;
    const struct workload *command = &measurement->workload;
    struct ledger *ledger = &cputime->ledger;
    if (measurement->target.kind == TARGET_COMMAND && command->ended && !cputime->has_usage &&
        !task_table_find(&ledger->table, command->pid)) {
        cputime->has_usage = true;
        ledger->surplus +=
            (int64_t)(timeval_ns(command->usage.ru_utime) + timeval_ns(command->usage.ru_stime));
    }
    if (!ledger->is_on)
        ledger->surplus = ledger->earlier_surplus = 0;
    ledger_settle(ledger,
                  measurement->ended_at  ? SETTLE_LAST
                  : cputime->must_settle ? SETTLE_ALL
                                         : SETTLE_DUE,
                  now, out);
    /* Each file of a series is to have a message, even if no time is missing. */
    if (cputime->must_settle ||
        (ledger->recent_ns >= ledger->period && now - cputime->announced_at >= ANNOUNCING_NS)) {
        unsampled_log_begin(&ledger->log);
        cputime->announced_at = now;
    }
    ledger->is_on = cputime->event->enabled;
    ledger->is_complete &= ledger->is_on;
    cputime->must_settle = false;
}

void cputime_update(struct cputime *cputime, uint64_t drained_at, byte_vec *out)
{
    struct ledger *ledger = &cputime->ledger;
    struct sweep *sweep = &cputime->sweep;
    fine_sampler_collect(&cputime->fine, &ledger->table);
    task_table_apply(&ledger->table, ledger->host);
    if (!cputime->event) {
        task_table_remove_ended(&ledger->table);
        return;
    }
    uint64_t now = now_of(cputime);
    /* A ring that has stayed full says so only with its next record. */
    if (cputime->updated_at && now - cputime->updated_at > STALL_NS)
        ledger->lost_at = MAX(ledger->lost_at, now);
    cputime->updated_at = now;
    name_command(cputime);
    if (!sweep->is_under_way &&
        (cputime->must_settle || (ledger->is_on && monotonic_ns() >= sweep->due_at)))
        sweep_begin(sweep, ledger, now);
    bool is_swept = sweep->is_under_way && sweep_step(sweep, ledger, now);
    close_ended(cputime, now, out);
    ledger->lead_ns = cputime->event->enabled ? monotonic_ns() - drained_at : 0;
    if (is_swept)
        settle(cputime, now, out);
    unsampled_log_flush(&ledger->log, out);
    steer_fine_sampler(cputime, now);
}

void cputime_ask_to_settle(struct cputime *cputime)
{
    cputime->must_settle = cputime->event;
    cputime->sweep.is_under_way = false;
}

void cputime_turn_burst(struct cputime *cputime)
{
    fine_sampler_turn(&cputime->fine, &cputime->ledger.table);
}

struct survivors cputime_survivors(const struct cputime *cputime)
{
    struct survivors survivors = {0};
    map_for_each (entry, &cputime->ledger.table.processes) {
        struct process_stat stat;
        if (process_read_stat(cputime->ledger.host, (pid_t)entry->key, &stat) && !stat.is_exiting &&
            !survivors.count++)
            memcpy(survivors.name, stat.name, sizeof survivors.name);
    }
    return survivors;
}

void cputime_free(struct cputime *cputime)
{
    fine_sampler_free(&cputime->fine);
    sweep_free(&cputime->sweep);
    ledger_free(&cputime->ledger);
}
