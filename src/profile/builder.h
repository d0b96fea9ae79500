/* Adds a session's samples to a profile: numbers their frames and stacks, and finds their buckets.
 */
#pragma once

#include "profile/profile.h"

struct profile_options {
    bool stacks, comms, pids, tids, cpus, regions, cgroups, programs, parallelism;
    bool interpreted_stacks; /* without `stacks`: only once there is interpreted code */
    /* Optional. Runs for each chosen sample, with the number of its bucket. */
    void (*on_sample)(void *context, const struct resolved_sample *sample, uint32_t bucket);
    void *context;
};

/* Reads the session to its end. */
void profile_build(struct profile *profile, struct session *session,
                   const struct profile_options *options);

/* The same in steps, for a source that goes on: read as often as it has more, and then finish. */
struct profile_builder *profile_builder_start(struct session *session,
                                              const struct profile_options *options);
void profile_builder_read(struct profile_builder *builder);
/* Frees the builder, and tells the session's quality of the samples. */
struct profile profile_builder_finish(struct profile_builder *builder);
