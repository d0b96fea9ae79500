#include "session/parallelism.h"

#include "base/clock.h"

/* A thread that is preempted for less than this, as by uncork's own readers, still counts. */
#define BRIEF_NS (100 * NS_PER_US)
/* A thread that starts so soon after a preemption is taken to have caused it. */
#define HANDOVER_NS (10 * NS_PER_US)
#define MOST_BRIEF 1024

bool has_switch_records(const struct metadata *metadata)
{
    vec_for_each (event, &metadata->events)
        if ((*event)->attr.context_switch)
            return true;
    return false;
}

static void set_running(struct parallelism *parallelism, int32_t tid, bool is_running)
{
    /* Thread 0 is an idle CPU. */
    if (is_running && tid > 0)
        map_put_number(&parallelism->running, (uint32_t)tid, 1);
    else
        map_remove(&parallelism->running, (uint32_t)tid);
}

static void end_brief_preemptions(struct parallelism *parallelism, uint64_t now)
{
    size_t kept = 0;
    vec_for_each (preemption, &parallelism->brief) {
        if (now - preemption->time < BRIEF_NS)
            parallelism->brief.items[kept++] = *preemption;
        else
            set_running(parallelism, preemption->tid, false);
    }
    parallelism->brief.count = kept;
}

static void switch_in(struct parallelism *parallelism, int32_t tid, uint64_t now)
{
    set_running(parallelism, tid, true);
    vec_for_each (preemption, &parallelism->brief) {
        if (preemption->tid == tid) {
            size_t later =
                --parallelism->brief.count - (size_t)(preemption - parallelism->brief.items);
            memmove(preemption, preemption + 1, later * sizeof *preemption);
            return;
        }
    }
    if (parallelism->brief.count && now - vec_last(&parallelism->brief).time < HANDOVER_NS)
        set_running(parallelism, parallelism->brief.items[--parallelism->brief.count].tid, false);
}

static void apply_switch(struct parallelism *parallelism, const struct record *record)
{
    uint16_t misc = record->header->misc;
    struct preemption now = {.tid = record->sample.tid, .time = record->sample.time};
    end_brief_preemptions(parallelism, now.time);
    if (!(misc & PERF_RECORD_MISC_SWITCH_OUT))
        switch_in(parallelism, now.tid, now.time);
    else if (misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT && now.tid > 0 &&
             parallelism->brief.count < MOST_BRIEF)
        vec_push(&parallelism->brief, now);
    else
        set_running(parallelism, now.tid, false);
}

void parallelism_apply(struct parallelism *parallelism, const struct record *record)
{
    uint32_t type = record->header->type;
    bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
    /* Those that still run are known again at their next sample. */
    if (type == PERF_RECORD_LOST ||
        (type == PERF_RECORD_SWITCH && record->sample.tid == EVERY_THREAD))
        map_free(&parallelism->running);
    else if (is_switch)
        apply_switch(parallelism, record);
    else if (type == PERF_RECORD_EXIT)
        set_running(parallelism, record->body.task.tid, false);
}

void parallelism_weigh(struct parallelism *parallelism, struct resolved_sample *sample)
{
    if (sample->state != THREAD_RUNNING)
        return;
    end_brief_preemptions(parallelism, sample->end);
    /* A thread is sampled for a moment after its exit, and may have run since before the start. */
    bool is_exiting = sample->record && sample->thread->has_ended;
    if (sample->record && !is_exiting)
        set_running(parallelism, sample->thread->tid, true);
    size_t count = MAX(parallelism->running.count + is_exiting, 1);

    /* Carrying the remainder keeps the sums right even for periods of 1. */
    uint64_t *remainder = vec_slot(&parallelism->remainders, sample->event->index);
    uint64_t period = sample->values[VALUE_PERIOD];
    uint64_t share = *remainder + (period % count << 32) / count;
    *remainder = (uint32_t)share;
    sample->values[VALUE_LATENCY] = period / count + (share >> 32);
    sample->parallelism = (uint32_t)count;
}

void parallelism_free(struct parallelism *parallelism)
{
    map_free(&parallelism->running);
    vec_free(&parallelism->brief);
    vec_free(&parallelism->remainders);
}
