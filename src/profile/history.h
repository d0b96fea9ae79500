/* A session's chosen samples one by one, with their threads, regions and named stacks: for the
 * views that keep time. It points into the session. */
#pragma once

#include "profile/functions.h"
#include "profile/process_tree.h"

struct history_input {
    const char *name;
    const struct processes *processes; /* or NULL */
    struct metadata *about;            /* only its features; none for folded text */
    /* Without times, samples are laid end to end, a microsecond for each count. */
    bool has_times;
    uint64_t first, last;
    uint64_t to_wall_clock; /* add it to a time for nanoseconds since 1970 */
};

/* A thread of one input. */
struct track {
    const char *name;         /* its last */
    const char *process_name; /* that of its main thread; or NULL */
    int32_t pid, tid;         /* -1 if unknown */
    uint32_t input;
};

struct history_sample {
    uint64_t begin, end; /* the same, unless it is a span such as a wait */
    uint64_t period;
    struct weight weight;
    uint32_t bucket; /* in the profile */
    uint32_t track;
    uint32_t region; /* its index plus 1, or 0 for none */
    int32_t cpu;
    enum thread_state state;
};

/* All that a sample of the heap counts for, whichever weight was chosen. */
struct history_block {
    uint32_t sample;
    uint32_t number; /* in the session's heap, plus one; or 0 */
    uint64_t live, peak, allocated, allocations;
    uint64_t objects; /* as `allocations`, but also if they came before its file begins */
    double doubt;     /* a value of it, squared and times this, is its variance */
};

struct history_wait {
    uint32_t sample;
    int32_t deadlocked_with; /* these two as in `struct wait_details` */
    uint64_t length;
    const struct frame_label *cause;
};

/* Waiting that a sample has caused. */
struct history_blame {
    uint32_t sample;
    struct blame blame;
};

/* One stay in a region. */
struct span {
    uint64_t begin, end;
    uint32_t track, region; /* as a sample's */
};

struct history {
    struct session *session;
    struct profile profile;
    struct functions functions;
    VEC(struct history_input) inputs;
    VEC(struct track) tracks;
    struct process_tree processes;
    struct regions regions;             /* of all inputs, without their intervals */
    VEC(struct history_sample) samples; /* by input, then by time */
    VEC(struct history_block) blocks;   /* in the order of their samples */
    VEC(struct history_wait) waits;     /* likewise; none under --weight blame */
    VEC(struct history_blame) blames;   /* likewise */
    VEC(struct span) spans;             /* by thread, then by their beginning, outer before inner */
};

/* Reads the session to its end. */
void history_build(struct history *history, struct session *session);
void history_free(struct history *history);

/* The numbers of one event's samples, for each track. */
typedef VEC(u32_vec) samples_by_track;
samples_by_track history_split(const struct history *history, const struct recorded_event *event);
void history_split_free(samples_by_track *split);

/* What a sample counts for in folded stacks, and so wherever a stack has just one number. */
static inline uint64_t sample_amount(const struct history *history,
                                     const struct history_sample *sample)
{
    const struct profile *profile = &history->profile;
    uint32_t context = profile->buckets.items[sample->bucket].context;
    return weights_single(&history->session->weights, profile_context(profile, context)->event,
                          sample->weight);
}

static inline const struct bucket *sample_bucket(const struct history *history,
                                                 const struct history_sample *sample)
{
    return &history->profile.buckets.items[sample->bucket];
}

/* The name that its thread had then. */
static inline const char *sample_thread_name(const struct history *history,
                                             const struct history_sample *sample)
{
    return profile_context(&history->profile, sample_bucket(history, sample)->context)->comm;
}

static inline const struct recorded_event *sample_event(const struct history *history,
                                                        const struct history_sample *sample)
{
    uint32_t context = sample_bucket(history, sample)->context;
    return history->session->source->metadata->events
        .items[profile_context(&history->profile, context)->event];
}

static inline struct value_type history_value_type(const struct history *history,
                                                   const struct recorded_event *event)
{
    return session_value_type(history->session, event->index);
}

/* In `functions.stacks.table`. */
static inline uint32_t sample_stack(const struct history *history,
                                    const struct history_sample *sample)
{
    return history->functions.stacks.by_stack.items[sample_bucket(history, sample)->stack];
}

/* "" for none. */
static inline const char *history_region_path(const struct history *history, uint32_t region)
{
    return region ? history->regions.all.items[region - 1]->path : "";
}

static inline const struct track *history_track(const struct history *history, size_t number)
{
    return &history->tracks.items[number];
}

static inline const struct history_input *track_input(const struct history *history,
                                                      const struct track *track)
{
    return &history->inputs.items[track->input];
}
