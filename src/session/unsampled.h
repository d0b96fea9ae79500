/* Turns the spans of CPU time that have no sample into the samples that they lack, in time order.
 * Each has a label as its one frame, and no record. A zeroed one is empty. */
#pragma once

#include "perfdata/unsampled_log.h"
#include "session/source.h"

struct pending_span {
    uint64_t time; /* of its next sample */
    uint64_t step;
    uint64_t count, parts; /* that are left. Past a limit, one part stands for several samples. */
    uint64_t period;
    const char *name;
    int32_t pid, tid;
    uint32_t event;
    enum unsampled_cause cause;
};

struct period_sum {
    uint64_t period, samples;
};

struct unsampled {
    VEC(struct pending_span) heap; /* the earliest first */
    size_t loaded;                 /* of the metadata's messages */
    uint64_t bytes, parts;         /* of all so far */
    bool is_damaged;

    /* Of the recorded samples so far. */
    uint64_t latest;
    VEC(struct period_sum) sums; /* by event */

    /* Of the last that was taken. */
    struct thread thread;
    const struct frame_label *label;
};

void unsampled_add(struct unsampled *unsampled, struct sample_source *source, struct bytes message);
void unsampled_note_sample(struct unsampled *unsampled, const struct record *record);
/* Takes the earliest, which must exist. It lacks only its origin. */
void unsampled_take(struct unsampled *unsampled, struct sample_source *source,
                    struct resolved_sample *sample);
void unsampled_free(struct unsampled *unsampled);

/* Adds what the source's metadata has gained, and tells whether any is due by `time`. */
static inline bool unsampled_is_due(struct unsampled *unsampled, struct sample_source *source,
                                    uint64_t time)
{
    while (unsampled->loaded < source->metadata->unsampled_logs.count)
        unsampled_add(unsampled, source,
                      source->metadata->unsampled_logs.items[unsampled->loaded++]);
    return unsampled->heap.count && unsampled->heap.items->time <= time;
}
