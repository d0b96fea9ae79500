/* A session's chosen samples one by one, with their threads, regions and named stacks: for the
 * views that keep time. It points into the session. */
#pragma once

#include "profile/functions.h"

/* One input. */
struct source {
    const char *name;
    struct metadata *about; /* only its features; none for folded text */
    /* Without times, samples are laid end to end, a microsecond for each count. */
    bool has_times;
    uint64_t first, last;
    uint64_t to_wall_clock; /* add it to a time for nanoseconds since 1970 */
};

/* A thread of one input. */
struct track {
    const char *name; /* its last */
    int32_t pid, tid; /* -1 if unknown */
    uint32_t source;
};

struct moment {
    uint64_t time, period; /* as recorded */
    struct weight weight;
    uint32_t bucket; /* in the profile */
    uint32_t track, region;
    int32_t cpu;
    enum wait_kind wait;
};

/* One stay in a region. */
struct span {
    uint64_t begin, end;
    uint32_t track, region;
};

struct history {
    struct session *session;
    struct profile profile;
    struct functions functions;
    VEC(struct source) sources;
    VEC(struct track) tracks;
    struct interner regions;    /* paths; 0 is "", for none */
    VEC(struct moment) moments; /* by source, then by time */
    VEC(struct span) spans;     /* by thread, then by their beginning, outer before inner */
};

/* Reads the session to its end. */
void history_build(struct history *history, struct session *session);
void history_free(struct history *history);

/* The numbers of one event's moments, for each track. */
typedef VEC(u32_vec) moments_by_track;
moments_by_track history_split(const struct history *history, const struct recorded_event *event);
void history_split_free(moments_by_track *split);

enum weight_unit { UNIT_SAMPLES, UNIT_EVENTS, UNIT_NANOSECONDS, UNIT_MICROSECONDS };

/* What an event's `weight.period` counts. */
enum weight_unit history_unit(const struct history *history, const struct recorded_event *event);

/* What a moment counts for in folded stacks, and so wherever a stack has just one number. */
static inline uint64_t moment_amount(const struct history *history, const struct moment *moment)
{
    return history->session->weights.weight_choice ? moment->weight.period : moment->weight.samples;
}

static inline const struct bucket *moment_bucket(const struct history *history,
                                                 const struct moment *moment)
{
    return &history->profile.buckets.items[moment->bucket];
}

/* The name that its thread had then. */
static inline const char *moment_thread_name(const struct history *history,
                                             const struct moment *moment)
{
    return profile_context(&history->profile, moment_bucket(history, moment)->context)->comm;
}

static inline const struct recorded_event *moment_event(const struct history *history,
                                                        const struct moment *moment)
{
    uint32_t context = moment_bucket(history, moment)->context;
    return history->session->metadata->events
        .items[profile_context(&history->profile, context)->event];
}

/* In `functions.stacks.table`. */
static inline uint32_t moment_stack(const struct history *history, const struct moment *moment)
{
    return history->functions.stacks.by_stack.items[moment_bucket(history, moment)->stack];
}

static inline const struct track *history_track(const struct history *history, size_t number)
{
    return &history->tracks.items[number];
}

static inline const struct source *track_source(const struct history *history,
                                                const struct track *track)
{
    return &history->sources.items[track->source];
}
