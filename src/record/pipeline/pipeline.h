/* The thread between the rings and the disk: it orders records, rewrites them, and hands them to a
 * sink with their names. All that it has been given is there a fifth of a second later. */
#pragma once

#include "host/host.h"
#include "measure/sampling.h"
#include "record/interpreters/interpreters.h"
#include "record/outer_stacks/outer_stacks.h"
#include "record/pipeline/sink.h"
#include "record/pipeline/wait_rewriter.h"
#include "record/process/mapped_files.h"
#include "session/tally.h"
#include "sources/heap/tracker.h"

/* The pipeline has the use of `stored` and `sink` until it has finished. */
struct pipeline_options {
    const struct metadata *live;
    struct metadata *stored;
    const struct sampling_options *sampling; /* optional */
    struct sink *sink;
    struct mapped_files *held;
    bool embeds_names;
    bool keeps_ended_threads; /* for samples that may come long after their time */
    struct wait_recording waits;
    bool estimates_waits; /* their stacks come from looks; see sources/waits/estimator.h */
    uint64_t size_limit;  /* 0 for none */
    size_t unwinding_threads;
    const struct host *host;   /* if its hardware is yet to be described */
    struct same_cpu *same_cpu; /* optional, as are its clients */
    struct outer_stacks *outer_stacks;
    struct interpreters *interpreters;
    struct heap_tracker *heap; /* optional; the pipeline's until it has finished */
};

#define PIPELINE_IS_FULL "recording stopped at the size of --max-size"

struct pipeline_progress {
    struct tally tally;
    uint64_t size;
    bool is_full;
    const struct error *failure; /* the pipeline's own, or NULL */
    uint64_t rotations;          /* of those that were added, how many are made */
};

struct pipeline *pipeline_start(const struct pipeline_options *options, struct error *error);
/* Has it describe the hardware now. It waits for this, or it would delay the command on a CPU that
 * they share. */
void pipeline_wake(struct pipeline *pipeline);
/* These take over records, and leave an empty vector. A round is one visit to all rings: any number
 * of parts, and then the rest. */
void pipeline_add_part(struct pipeline *pipeline, byte_vec *records);
void pipeline_add_round(struct pipeline *pipeline, byte_vec *records);
/* Follows all rounds so far, and releases what they hold. */
void pipeline_add_rotation(struct pipeline *pipeline, const struct rotation *rotation);
/* How many more bytes of samples it will queue. */
size_t pipeline_room(struct pipeline *pipeline);
struct pipeline_progress pipeline_progress(struct pipeline *pipeline);
/* Makes the last rotation, and frees the pipeline. `last` is NULL if nothing was ever added. */
bool pipeline_finish(struct pipeline *pipeline, const struct rotation *last,
                     struct pipeline_progress *progress, struct error *error);
