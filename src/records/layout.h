/* Most of a large recording is plain samples, one like the other: an address, a thread, a time and
 * at most an id, a CPU, a period and a callchain. Those need few checks. */
#pragma once

#include "records/sample.h"

/* Which word of a record holds each field, or 0 if none does. */
struct sample_layout {
    uint8_t ip, tid, time, id, cpu, period, chain;
    uint8_t words; /* with the header and without the callchain's items; 0 if not plain */
};

struct sample_layout sample_layout_of(const struct perf_event_attr *attr);

/* Does as sample_decode() would, over an earlier sample of the layout. Changes nothing and returns
 * false for any record but a sound sample with the same id. */
static inline bool sample_decode_alike(const struct sample_layout *layout,
                                       const struct perf_event_header *header,
                                       struct sample *sample)
{
    const uint64_t *words = (const uint64_t *)header;
    if (header->type != PERF_RECORD_SAMPLE || header->size % 8 || header->size / 8 < layout->words)
        return false;
    size_t depth = header->size / 8U - layout->words;
    if (depth != (layout->chain ? words[layout->chain] : 0) ||
        (layout->id && words[layout->id] != sample->id))
        return false;

    sample->misc = header->misc;
    sample->ip = words[layout->ip];
    memcpy(&sample->pid, &words[layout->tid], sizeof sample->pid);
    memcpy(&sample->tid, (const int32_t *)&words[layout->tid] + 1, sizeof sample->tid);
    sample->time = words[layout->time];
    if (layout->cpu)
        memcpy(&sample->cpu, &words[layout->cpu], sizeof sample->cpu);
    if (layout->period)
        sample->period = words[layout->period];
    sample->chain = (struct words){depth ? words + layout->words : NULL, depth};
    return true;
}
