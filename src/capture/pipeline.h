/* The thread between the rings and the file: it orders records, refines them, and writes them with
 * their names. All that it has been given is in the file some tens of milliseconds later. */
#pragma once

#include "capture/held_files.h"
#include "perfdata/writer.h"
#include "profile/tally.h"

/* The pipeline has the use of `stored` and `writer` until it has finished. */
struct pipeline_options {
    const struct metadata *live;
    struct metadata *stored;
    struct writer *writer;
    struct held_files *held;
    bool embeds_names;
    bool marks_idle_rounds; /* so that a live reader sees time pass */
    uint64_t size_limit;    /* 0 for none */
};

struct pipeline_progress {
    struct tally tally;
    uint64_t size;
    uint64_t first_time, last_time, sampled_period;
    bool is_full, has_failed;
};

struct pipeline *pipeline_start(const struct pipeline_options *options, struct error *error);
/* Takes over the records of one visit to all rings, and leaves their vector empty. */
void pipeline_add_round(struct pipeline *pipeline, byte_vec *records);
/* How many more bytes of samples it will queue. */
size_t pipeline_room(struct pipeline *pipeline);
struct pipeline_progress pipeline_progress(struct pipeline *pipeline);
/* Writes all that is left, and frees the pipeline. */
bool pipeline_finish(struct pipeline *pipeline, struct pipeline_progress *progress,
                     struct error *error);
