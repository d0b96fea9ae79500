#include "session/tally.h"

#include "base/clock.h"
#include "perfdata/extension.h"
#include "perfdata/unsampled_log.h"
#include "perfdata/wait.h"
#include "session/weights.h"
#include "unwind/stack.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

/* Every program has a few flawed samples, from its first moments. */
#define NOTABLE_PERCENT 5
#define NOTABLE_COUNT 5
#define NOTABLE_MICROSECONDS 10000

static void tally_sample(struct tally *tally, const struct recorded_event *event,
                         const struct sample *sample, bool has_truncation_marks)
{
    const struct perf_event_attr *attr = &event->attr;
    bool is_wait = event_is_wait(event);
    uint64_t begin = is_wait ? wait_begin(sample) : sample->time;
    uint64_t time = event_microseconds(event, sample->period);
    tally->samples++;
    if (!is_wait || wait_end(sample)) {
        tally->first_time = MIN(tally->first_time ?: begin, begin);
        tally->last_time = MAX(tally->last_time, sample->time);
    }
    tally->time += time;
    if (is_wait && wait_is_unattributed(sample)) {
        tally->unattributed_time += time;
    } else if (attr_has_stacks(attr) && !sample_can_be_unwound(sample)) {
        tally->stacks[chain_end(attr, sample->chain, has_truncation_marks)]++;
        tally->has_unchecked_stacks |= !attr_tells_stack_ends(attr);
    }
}

void tally_record(struct tally *tally, const struct record *record, bool has_truncation_marks)
{
    uint32_t type = record->header->type;
    if (type == PERF_RECORD_SAMPLE) {
        tally_sample(tally, record->event, &record->sample, has_truncation_marks);
        return;
    }
    if (is_extension_record(record->header))
        unsampled_log_widen(record->header, &tally->first_time, &tally->last_time);
    tally->throttles += type == PERF_RECORD_THROTTLE;
    if (type == PERF_RECORD_LOST)
        tally->lost_from_rings += record->body.lost.count;
    else if (type == PERF_RECORD_LOST_SAMPLES)
        tally->lost_by_event += record->body.lost.count;
}

void tally_unsampled(struct tally *tally, struct bytes message)
{
    struct unsampled_log_reader log = unsampled_log_open(message);
    for (const struct unsampled_span *span; (span = unsampled_log_next(&log));)
        tally->time += span->count * log.period / NS_PER_US;
}

uint64_t tally_lost(const struct tally *tally)
{
    return MAX(tally->lost_from_rings, tally->lost_by_event);
}

static uint64_t count_stacks(const struct tally *tally)
{
    uint64_t count = 0;
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        count += tally->stacks[end];
    return count;
}

/* In tenths of a percent. Only none is 0, so that 100% whole means all. */
static long flawed_permille(double percent)
{
    return MAX(lround(10 * percent), percent > 0);
}

double tally_truncated(const struct tally *tally)
{
    uint64_t all = count_stacks(tally);
    return (double)flawed_permille(100.0 * (double)(all - tally->stacks[STACK_WHOLE]) /
                                   (double)MAX(all, 1)) /
           10.0;
}

static double unattributed_percent(const struct tally *tally)
{
    return 100.0 * (double)tally->unattributed_time / (double)MAX(tally->time, 1);
}

struct tally_text tally_summary(const struct tally *tally)
{
    /* Waits without a stack count by their time, as in a view: most are tiny, and there are many.
     */
    double attributed = 1 - unattributed_percent(tally) / 100;
    long whole = 1000 - flawed_permille(100 - (100 - tally_truncated(tally)) * attributed);
    struct tally_text summary;
    int length = 0;
    if ((count_stacks(tally) || tally->unattributed_time) && !tally->has_unchecked_stacks)
        length = sprintf(summary.text, "%.1f%% whole stacks, ", (double)whole / 10);
    sprintf(summary.text + length, "%" PRIu64 " lost", tally_lost(tally));
    return summary;
}

bool is_notable_share(uint64_t flawed, uint64_t all)
{
    return flawed >= NOTABLE_COUNT && 100.0 * (double)flawed > NOTABLE_PERCENT * (double)all;
}

static void note_truncation(const struct tally *tally, const struct notes *notes)
{
    enum stack_end commonest = STACK_WHOLE + 1;
    for (enum stack_end end = commonest; end < STACK_END_COUNT; end++)
        commonest = tally->stacks[end] > tally->stacks[commonest] ? end : commonest;
    uint64_t all = count_stacks(tally);
    uint64_t truncated = all - tally->stacks[STACK_WHOLE];
    if (is_notable_share(truncated, all))
        note(
            notes,
            "warning: %.1f%% of the stacks are truncated%s: %s. 'uncork report --quality' says where.",
            tally_truncated(tally), tally->stacks[commonest] < truncated ? ", mostly" : "",
            stack_end_explanation(commonest));
}

void tally_note(const struct tally *tally, const struct notes *notes)
{
    uint64_t lost = tally_lost(tally);
    if (lost)
        note(notes,
             "warning: %" PRIu64 " samples (%.1f%%) were lost while recording. "
             "Record with a lower rate (-F, -c) or larger rings (-m).",
             lost, 100.0 * (double)lost / (double)(lost + tally->samples));
    if (tally->throttles)
        note(notes,
             "warning: the kernel throttled sampling %" PRIu64 " times, so busy stretches are "
             "under-counted. Record with a lower rate (-F, -c).",
             tally->throttles);
    note_truncation(tally, notes);
    if (tally->unattributed_time >= NOTABLE_MICROSECONDS &&
        unattributed_percent(tally) > NOTABLE_PERCENT)
        note(notes,
             "warning: %.1f%% of the time is in waits without a stack. Only root sees where a "
             "thread is preempted, or blocks for just a moment.",
             unattributed_percent(tally));
}
