#include "sources/waits/waits.h"

#include "perfdata/wait.h"
#include "sources/waits/blocked_sampler.h"

struct waiter {
    struct sample sample; /* of its last switch: who, where and when */
    bool is_waiting, was_preempted;

    bool has_stack;
    uint16_t cpu_mode;
    uint64_t ip, losses;
    u64_vec chain;
};

static struct waiter *waiter_of(struct waits *waits, int32_t tid)
{
    struct waiter *waiter = map_get(&waits->threads, (uint32_t)tid).pointer;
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
    waiter->was_preempted = false;
}

static void end_wait(const struct waits *waits, struct waiter *waiter, const struct record *cause,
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
        sample->misc = waiter->cpu_mode;
        sample->ip = waiter->ip;
        sample->chain = (struct words){.items = waiter->chain.items, .count = waiter->chain.count};
    }
    sample->misc |= waiter->was_preempted ? WAIT_MISC_PREEMPTED : 0;
    if (waiter->is_waiting && sample->period)
        emit(context, &record);
    waiter->is_waiting = waiter->has_stack = false;
}

static void split_wait(const struct waits *waits, struct waiter *waiter, const struct record *cause,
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
        if (waiter->sample.time > start || waiter->was_preempted)
            return;
        if (!waiter->is_waiting)
            set_switch(waiter, sample, start, true);
    } else {
        waiter->is_waiting = false; /* if it was, the end of that wait has been lost */
    }
    waiter->has_stack = sample->ip;
    waiter->cpu_mode = (uint16_t)record_cpu_mode(sample->misc);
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
    struct waiter *waiter = map_get(&waits->threads, (uint32_t)look->tid).pointer;
    /* A thread can even wake and end while it is looked at. */
    bool is_waiting = waiter && waiter->is_waiting;
    if (look->misc & LOOK_MISC_AT_START || (is_waiting && look->ip)) {
        take_stack(waits, look);
    } else if (is_waiting && !waiter->has_stack && !waiter->was_preempted &&
               waiter->sample.time <= look->time - look->period) {
        end_wait(waits, waiter, record, emit, context);
        waiter->sample.time = look->time;
        waiter->is_waiting = waiter->was_preempted = true;
    }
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
        free_waiter(map_get(&waits->threads, (uint32_t)record->body.task.tid).pointer);
        map_remove(&waits->threads, (uint32_t)record->body.task.tid);
    }
}

void waits_free(struct waits *waits)
{
    map_for_each (entry, &waits->threads)
        free_waiter(entry->value.pointer);
    map_free(&waits->threads);
}
