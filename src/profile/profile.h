/* A recording's samples, added up by where they were taken. It holds places in binaries, not names,
 * so each name is looked up once however many samples share it. */
#pragma once

#include "profile/bucket.h"
#include "profile/stack_table.h"
#include "session/session.h"

struct frame {
    struct binary *binary; /* or NULL */
    uint64_t offset;
    bool in_kernel;
};

/* The outermost frame of every cut stack. */
#define FRAME_TRUNCATED 0

/* What was running, apart from its code. A field that was not asked for is 0. */
struct context {
    const char *comm;
    const struct region *region;
    int32_t pid, tid, cpu;
    uint32_t event;
};

struct event_totals {
    struct weight all, chosen;
};

struct profile_options {
    bool stacks, comms, pids, tids, cpus, regions;
    /* Optional. Runs for each chosen sample, with the number of its bucket. */
    void (*on_sample)(void *context, struct session *session, uint32_t bucket);
    void *context;
};

struct profile {
    VEC(struct frame) frames;
    struct stack_table stacks;
    VEC(struct context) contexts;
    bucket_vec buckets;
    VEC(struct event_totals) events; /* one for each of the recording's */
};

/* Reads the session to its end. The profile points into it. */
void profile_build(struct profile *profile, struct session *session,
                   const struct profile_options *options);
/* The first event with chosen samples, or NULL. Notes it if there are others. */
const struct recorded_event *profile_first_event(const struct profile *profile,
                                                 const struct session *session);
void profile_free(struct profile *profile);

static inline const struct context *profile_context(const struct profile *profile, uint32_t number)
{
    return &profile->contexts.items[number];
}
