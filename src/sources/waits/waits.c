#include "sources/waits/waits.h"

#include "perfdata/wait.h"
#include "sources/waits/blocked_sampler.h"

static struct waiter *waiter_of(struct waits *waits, int32_t tid)
{
    struct waiter *waiter = waits_find(waits, tid);
    if (!waiter) {
        waiter = xcalloc(1, sizeof *waiter);
        map_put_pointer(&waits->threads, (uint32_t)tid, waiter);
    }
    return waiter;
}

static void set_switch(struct waiter *waiter, const struct sample *at, uint64_t time,
                       bool is_waiting)
{
    waiter->sample =
        (struct sample){.pid = at->pid, .tid = at->tid, .cpu = at->cpu, .time = time, .id = at->id};
    waiter->is_waiting = is_waiting;
    waiter->was_preempted = waiter->was_woken = false;
    waiter->cause.reason = WAIT_UNKNOWN;
}

/* A stack from the scheduler has the kernel's frames, and those tell the kind of wait. */
struct named_cause waits_cause_of(struct waits *waits, const struct waiter *waiter)
{
    bool tells_kind = waiter->has_stack && record_cpu_mode(waiter->misc) == PERF_RECORD_MISC_KERNEL;
    uint64_t stack = tells_kind ? waiter_stack_hash(waiter) : 0;
    if (!waiter->cause.reason) {
        const struct named_cause *usual = stack ? cause_names_recall(&waits->names, stack) : NULL;
        return usual ? *usual : (struct named_cause){0};
    }
    struct named_cause cause = cause_names_find(&waits->names, &waiter->sample, &waiter->cause);
    if (stack)
        cause_names_remember(&waits->names, stack, &cause);
    return cause;
}

static void add_details(struct waits *waits, const struct waiter *waiter, struct sample *wait)
{
    struct named_cause cause = waits_cause_of(waits, waiter);
    wait_details_pack(&waits->details,
                      &(struct wait_details){.cause = wait_cause_of(&cause),
                                             .length = wait->period,
                                             .deadlocked_with = waiter->cause.reason
                                                                    ? waiter->cause.deadlocked_with
                                                                    : 0});
    wait->aux = packed(&waits->details);
}

static void end_wait(struct waits *waits, struct waiter *waiter, const struct record *cause,
                     wait_handler *emit, void *context)
{
    uint64_t time = cause->sample.time;
    static const struct perf_event_header header = {.type = PERF_RECORD_SAMPLE};
    struct record record = {.header = &header, .event = cause->event, .sample = waiter->sample};
    struct sample *sample = &record.sample;
    sample->period = time - MIN(sample->time, time);
    sample->time = time;
    sample->misc = PERF_RECORD_MISC_USER;
    /* Among lost records, the thread may have woken and blocked somewhere else. */
    if (waiter->has_stack && waiter->losses == waits->losses) {
        sample->misc = waiter->misc;
        sample->ip = waiter->ip;
        sample->chain = (struct words){.items = waiter->chain.items, .count = waiter->chain.count};
        if (waiter_sleeps(waiter))
            add_details(waits, waiter, sample);
    }
    sample->misc |= waiter->was_preempted ? WAIT_MISC_PREEMPTED : 0;
    if (waiter->is_waiting && sample->period)
        emit(context, &(struct wait_end){.record = &record,
                                         .waiter = waiter,
                                         .has_woken = cause->sample.tid == sample->tid});
    waiter->is_waiting = waiter->has_stack = false;
}

static void split_wait(struct waits *waits, struct waiter *waiter, const struct record *cause,
                       wait_handler *emit, void *context)
{
    struct waiter first_part = *waiter;
    end_wait(waits, &first_part, cause, emit, context);
    if (waiter->is_waiting)
        waiter->sample.time = MAX(waiter->sample.time, cause->sample.time);
}

/* The scheduler's sample comes just before its switch, and a look some time after. */
static void take_stack(struct waits *waits, const struct sample *sample)
{
    struct waiter *waiter = waiter_of(waits, sample->tid);
    if (sample_is_look(sample)) {
        uint64_t start = sample->time - sample->period;
        if (waiter->sample.time > start || waiter->was_preempted ||
            (waiter->is_waiting && waiter->has_stack))
            return;
        if (!waiter->is_waiting)
            set_switch(waiter, sample, start, true);
    } else {
        waiter->is_waiting = false; /* if it was, the end of that wait has been lost */
    }
    waiter->has_stack = sample->ip;
    waiter->misc = sample->misc & (PERF_RECORD_MISC_CPUMODE_MASK | WAIT_MISC_GIL);
    waiter->ip = sample->ip;
    waiter->losses = waits->losses;
    waiter->chain.count = 0;
    vec_append(&waiter->chain, sample->chain.items, sample->chain.count);
}

/* Once a sleeper has been woken it waits for a CPU, which on a busy machine can take far longer
 * than the sleep. As one wait, that would be estimated from the looks at real long sleeps. */
static void take_look(struct waits *waits, const struct record *record, wait_handler *emit,
                      void *context)
{
    const struct sample *look = &record->sample;
    struct waiter *waiter = waits_find(waits, look->tid);
    /* A thread can even wake and end while it is looked at. */
    bool is_waiting = waiter && waiter->is_waiting;
    if (look->misc & LOOK_MISC_AT_START || (is_waiting && look->ip)) {
        take_stack(waits, look);
    } else if (is_waiting && !waiter->has_stack && !waiter->was_preempted &&
               waiter->sample.time <= look->time - look->period) {
        end_wait(waits, waiter, record, emit, context);
        waiter->sample.time = look->time;
        waiter->is_waiting = waiter->was_preempted = waiter->was_woken = true;
    }
}

static void take_cause(struct waits *waits, const struct record *record)
{
    const struct seen_cause *cause = finding_of(record);
    struct waiter *waiter = waits_find(waits, record->sample.tid);
    if (!waiter_sleeps(waiter) || waiter->sample.time > cause->seen_at)
        return;
    /* A look after lost records has found it where it was. */
    if (waiter->cause.reason == cause->reason &&
        waiter->cause.lock.address == cause->lock.address &&
        text_equal(waiter->cause.object, cause->object))
        waiter->losses = waits->losses;
    pid_t deadlocked_with = waiter->cause.reason ? waiter->cause.deadlocked_with : 0;
    waiter->cause = *cause;
    waiter->cause.deadlocked_with = cause->deadlocked_with ?: deadlocked_with;
}

static void take_switch(struct waits *waits, const struct record *record, wait_handler *emit,
                        void *context)
{
    const struct sample *sample = &record->sample;
    struct waiter *waiter = waiter_of(waits, sample->tid);
    bool leaves = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT;
    if (!leaves)
        end_wait(waits, waiter, record, emit, context);
    else if (waiter->is_waiting)
        waiter->has_stack = false;
    set_switch(waiter, sample, sample->time, leaves);
    waiter->was_preempted = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
}

void waits_add(struct waits *waits, const struct record *record, wait_handler *emit, void *context)
{
    if (record->sample.tid == LOOKER_ALL_THREADS && record->header->misc == LOOKER_MISC_SPLIT) {
        map_for_each (entry, &waits->threads)
            split_wait(waits, entry->value.pointer, record, emit, context);
    } else if (record->sample.tid == LOOKER_ALL_THREADS) {
        waits->is_paused = record->header->misc & PERF_RECORD_MISC_SWITCH_OUT;
        map_for_each (entry, &waits->threads) {
            struct waiter *waiter = entry->value.pointer;
            if (waits->is_paused)
                end_wait(waits, waiter, record, emit, context);
            waiter->was_preempted &= waiter->is_waiting;
        }
    } else if (record->header->type == PERF_RECORD_SWITCH) {
        take_switch(waits, record, emit, context);
    } else if (record->header->type == RECORD_WAIT_CAUSE) {
        take_cause(waits, record);
    } else if (!sample_is_look(&record->sample)) {
        take_stack(waits, &record->sample);
    } else if (!waits->is_paused) {
        take_look(waits, record, emit, context);
    }
}

static void free_waiter(struct waiter *waiter)
{
    if (waiter)
        vec_free(&waiter->chain);
    free(waiter);
}

void waits_notice(struct waits *waits, const struct record *record)
{
    waits->losses += record->header->type == PERF_RECORD_LOST;
    if (record->header->type == PERF_RECORD_EXIT && waits->threads.count) {
        waits->ended_at = record->sample.time;
        free_waiter(waits_find(waits, record->body.task.tid));
        map_remove(&waits->threads, (uint32_t)record->body.task.tid);
    }
}

void waits_free(struct waits *waits)
{
    map_for_each (entry, &waits->threads)
        free_waiter(entry->value.pointer);
    map_free(&waits->threads);
    cause_names_free(&waits->names);
    vec_free(&waits->details);
}
