#include "record/pipeline/wait_rewriter.h"

#include "base/clock.h"
#include "session/weights.h"
#include "sources/waits/blocked_sampler.h"

/* Long enough for a contended lock to get many samples. */
#define SETTLING_INTERVAL NS_PER_S

void wait_rewriter_init(struct wait_rewriter *rewriter, const struct wait_rewriter_options *options)
{
    *rewriter = (struct wait_rewriter){
        .options = *options,
        .waits.names.tasks = &options->unwinder->tasks,
        .holders = {.waits = &rewriter->waits,
                    .log = &rewriter->log,
                    .leaves_ownerless = options->recording.waking},
        .wakers = {.holders = &rewriter->holders, .woken_offset = options->recording.woken_offset},
    };
}

static void end_wait(void *context, const struct wait_end *end)
{
    struct wait_rewriter *rewriter = context;
    holders_end_wait(&rewriter->holders, end);
    if (rewriter->options.recording.waking)
        wakers_end_wait(&rewriter->wakers, end, rewriter->out);
    rewriter->options.add_sample(rewriter->options.context, end->record, rewriter->out);
}

static void unwind_look(struct live_unwinder *unwinder, struct perf_event_attr attr,
                        struct sample *look)
{
    look_narrow_registers(&attr, look);
    /* Its interpreted frames are kept under the time at which it began. */
    look->time -= look->period;
    live_unwinder_unwind(unwinder, &attr, look);
    look->time += look->period;
    uint64_t *last = &vec_last(&unwinder->chain);
    if (*last == TRUNCATION_MARK_BASE + STACK_BAD_RULE)
        *last = TRUNCATION_MARK_BASE + STACK_NO_REGISTER;
}

static void settle(struct wait_rewriter *rewriter, uint64_t time, bool is_final)
{
    holders_settle(&rewriter->holders, time, rewriter->out);
    wakers_settle(&rewriter->wakers, is_final ? UINT64_MAX : time, rewriter->out);
    blame_log_flush(&rewriter->log, rewriter->out);
    rewriter->settled_at = time;
}

static void take_own(struct wait_rewriter *rewriter, struct record *record)
{
    struct live_unwinder *unwinder = rewriter->options.unwinder;
    struct sample *sample = &record->sample;
    uint32_t type = record->header->type;
    if (rewriter->options.recording.waking)
        wakers_take_wait_record(&rewriter->wakers, record);
    if (type == RECORD_LOCK_HOLDER)
        holders_take_finding(&rewriter->holders, record, rewriter->out);
    else if (type == PERF_RECORD_SAMPLE && sample_can_be_unwound(sample) && sample_is_look(sample))
        unwind_look(unwinder, record->event->attr, sample);
    else if (type == PERF_RECORD_SAMPLE && sample_can_be_unwound(sample))
        live_unwinder_unwind(unwinder, &record->event->attr, sample);
    if (type != RECORD_LOCK_HOLDER)
        waits_add(&rewriter->waits, record, end_wait, rewriter);
    /* A switch of all threads comes before each file is closed. */
    bool is_final = sample->tid == LOOKER_ALL_THREADS;
    if (is_final || sample->time > rewriter->settled_at + SETTLING_INTERVAL)
        settle(rewriter, sample->time, is_final);
}

static void take_other(struct wait_rewriter *rewriter, const struct record *record)
{
    const struct sample *sample = &record->sample;
    struct held_lock held[HOT_LOCK_LIMIT];
    size_t count = record->header->type == PERF_RECORD_SAMPLE
                       ? lock_reader_take(rewriter->options.recording.locks, sample, held)
                       : 0;
    for (size_t i = 0; i < count; i++)
        holders_take_sample(&rewriter->holders, sample,
                            event_microseconds(record->event, sample->period) * NS_PER_US,
                            &held[i]);
    if (record->header->type == PERF_RECORD_EXIT && rewriter->options.recording.waking)
        wakers_take_exit(&rewriter->wakers, record);
    if (record->header->type == PERF_RECORD_EXIT)
        holders_take_exit(&rewriter->holders, record->body.task.tid, sample->time);
    waits_notice(&rewriter->waits, record);
}

bool wait_rewriter_take(struct wait_rewriter *rewriter, struct record *record, byte_vec *out)
{
    const struct wait_recording *recording = &rewriter->options.recording;
    uint32_t type = record->header->type;
    bool is_of_waits = type == PERF_RECORD_SAMPLE || type == PERF_RECORD_SWITCH ||
                       type == RECORD_WAIT_CAUSE || type == RECORD_LOCK_HOLDER;
    if (!recording->event)
        return false;
    rewriter->out = out;
    if (is_of_waits && record->event == recording->event) {
        take_own(rewriter, record);
    } else if (is_of_waits && record->event == recording->waking) {
        wakers_take_waking(&rewriter->wakers, &record->sample, out);
    } else {
        take_other(rewriter, record);
        return false;
    }
    return true;
}

void wait_rewriter_free(struct wait_rewriter *rewriter)
{
    wakers_free(&rewriter->wakers);
    holders_free(&rewriter->holders);
    blame_log_writer_free(&rewriter->log);
    waits_free(&rewriter->waits);
}
