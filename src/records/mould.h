/* Most of a large recording is plain samples, one like the other: an address, a thread, a time and
 * at most an id, a CPU, a period and a callchain. Those need few checks. */
#pragma once

#include "records/sample.h"

/* Which word of a record holds each field, or 0 if none does. */
struct sample_mould {
    uint8_t ip, tid, time, id, cpu, period, chain;
    uint8_t words; /* with the header and without the callchain's items; 0 if not plain */
};

struct sample_mould sample_mould_of(const struct perf_event_attr *attr);

/* Does as sample_decode() would, over an earlier sample of the mould. Changes nothing and returns
 * false for any record but a sound sample with the same id. */
static inline bool sample_decode_alike(const struct sample_mould *mould,
                                       const struct perf_event_header *header,
                                       struct sample *sample)
{
    const uint64_t *words = (const uint64_t *)header;
    if (header->type != PERF_RECORD_SAMPLE || header->size % 8 || header->size / 8 < mould->words)
        return false;
    size_t depth = header->size / 8U - mould->words;
    if (depth != (mould->chain ? words[mould->chain] : 0) ||
        (mould->id && words[mould->id] != sample->id))
        return false;

    sample->misc = header->misc;
    sample->ip = words[mould->ip];
    memcpy(&sample->pid, &words[mould->tid], sizeof sample->pid);
    memcpy(&sample->tid, (const int32_t *)&words[mould->tid] + 1, sizeof sample->tid);
    sample->time = words[mould->time];
    if (mould->cpu)
        memcpy(&sample->cpu, &words[mould->cpu], sizeof sample->cpu);
    if (mould->period)
        sample->period = words[mould->period];
    sample->chain = (struct words){depth ? words + mould->words : NULL, depth};
    return true;
}
