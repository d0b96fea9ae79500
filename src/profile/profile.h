/* Samples, added up by where they were taken. It holds frames, not names, so each name is looked up
 * once however many samples share it. profile/builder.h makes one. */
#pragma once

#include "profile/bucket.h"
#include "profile/stack_table.h"
#include "session/session.h"

/* The number of the frame [truncated], which is outermost in every truncated stack. */
#define TRUNCATED_FRAME 0

/* What was running, apart from its code. A field that was not asked for is 0. */
struct context {
    const char *comm, *cgroup;
    const struct region *region;
    const struct program *program; /* even if asked for, NULL where only `comm` is known */
    uint64_t parallelism;          /* always there by latency; as wide as leaves no padding */
    int32_t pid, tid, cpu;
    uint32_t event; /* that its samples are shown under */
};

struct event_totals {
    struct weight all;    /* also of the samples that a filter hides */
    struct weight chosen; /* of those in the buckets */
    /* By latency: the periods of `all`, before they were divided. */
    uint64_t all_undivided;
};

struct profile {
    struct session *session; /* which all here points into */
    frame_vec frames;
    struct stack_table stacks;
    VEC(struct context) contexts;
    bucket_vec buckets;
    VEC(struct event_totals) events; /* one for each of the source's */
};

/* NULL unless the heap is shown. It may still have no samples, if all was freed. */
const struct recorded_event *profile_heap_event(const struct profile *profile);
/* The heap, or else the first event with chosen samples, or NULL. Notes it if there are others. */
const struct recorded_event *profile_first_event(const struct profile *profile);
void profile_free(struct profile *profile);

static inline const struct context *profile_context(const struct profile *profile, uint32_t number)
{
    return &profile->contexts.items[number];
}

static inline const struct names *profile_names(const struct profile *profile, uint32_t frame)
{
    return frame_names(profile->session->source->symbols, &profile->frames.items[frame]);
}
