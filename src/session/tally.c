#include "session/tally.h"

#include <inttypes.h>

/* Every program has a few flawed samples, from its first moments. */
#define NOTABLE_PERCENT 5
#define NOTABLE_COUNT 5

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

bool is_notable_share(uint64_t flawed, uint64_t all)
{
    return flawed >= NOTABLE_COUNT && 100.0 * (double)flawed > NOTABLE_PERCENT * (double)all;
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
}

void tally_note_cuts(const struct tally *tally, const struct notes *notes)
{
    enum stack_end commonest = STACK_WHOLE + 1;
    for (enum stack_end end = commonest; end < STACK_END_COUNT; end++)
        commonest = tally->stacks[end] > tally->stacks[commonest] ? end : commonest;
    uint64_t all = tally_stacks(tally);
    uint64_t cut = all - tally->stacks[STACK_WHOLE];
    if (is_notable_share(cut, all))
        note(notes, "warning: %.1f%% of the stacks are truncated%s: %s.",
             100.0 * (double)cut / (double)all, tally->stacks[commonest] < cut ? ", mostly" : "",
             stack_end_explanation(commonest));
}
