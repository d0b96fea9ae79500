#include "profile/tally.h"

#include <inttypes.h>

/* Every program has a few cut stacks, from its first moments. */
#define NOTABLE_CUT_PERCENT 2
#define NOTABLE_CUT_COUNT 5

void tally_record(struct tally *tally, const struct record *record)
{
    uint32_t type = record->header->type;
    tally->samples += type == PERF_RECORD_SAMPLE;
    tally->throttles += type == PERF_RECORD_THROTTLE;
    if (type == PERF_RECORD_LOST)
        tally->lost_from_rings += record->body.lost.count;
    else if (type == PERF_RECORD_LOST_SAMPLES)
        tally->lost_by_event += record->body.lost.count;
}

uint64_t tally_lost(const struct tally *tally)
{
    return MAX(tally->lost_from_rings, tally->lost_by_event);
}

uint64_t tally_stacks(const struct tally *tally)
{
    uint64_t count = 0;
    for (size_t end = 0; end < STACK_END_COUNT; end++)
        count += tally->stacks[end];
    return count;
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
    for (enum stack_end end = STACK_WHOLE + 1; end < STACK_END_COUNT; end++) {
        double percent = 100.0 * (double)tally->stacks[end] / (double)MAX(tally_stacks(tally), 1);
        if (tally->stacks[end] >= NOTABLE_CUT_COUNT && percent >= NOTABLE_CUT_PERCENT)
            note(notes, "warning: %.1f%% of the stacks are truncated: %s.", percent,
                 stack_end_explanation(end));
    }
}
