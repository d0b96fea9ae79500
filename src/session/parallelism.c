#include "session/parallelism.h"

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

void parallelism_apply(struct parallelism *parallelism, const struct record *record)
{
    uint32_t type = record->header->type;
    bool is_switch = type == PERF_RECORD_SWITCH || type == PERF_RECORD_SWITCH_CPU_WIDE;
    /* Those that still run are known again at their next sample. */
    if (type == PERF_RECORD_LOST ||
        (type == PERF_RECORD_SWITCH && record->sample.tid == EVERY_THREAD))
        map_free(&parallelism->running);
    else if (is_switch)
        set_running(parallelism, record->sample.tid,
                    !(record->header->misc & PERF_RECORD_MISC_SWITCH_OUT));
    else if (type == PERF_RECORD_EXIT)
        set_running(parallelism, record->body.task.tid, false);
}

void parallelism_weigh(struct parallelism *parallelism, struct resolved_sample *sample)
{
    if (sample->state != THREAD_RUNNING)
        return;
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
    vec_free(&parallelism->remainders);
}
