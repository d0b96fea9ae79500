/* The part of --heap that runs in the event loop. It takes the shim's entries from the channel, and
 * wraps them in samples of the heap event, so that the pipeline orders them with all other records.
 * A zeroed one is off, and then these do nothing. */
#pragma once

#include "measure/measurement.h"
#include "measure/sampling.h"
#include "perfdata/framer.h"
#include "sources/heap/channel.h"
#include "sources/heap/preload.h"
#include "sources/heap/responders.h"

struct heap_source {
    struct heap_channel channel;
    struct preload preload;
    struct responders responders;
    const struct recorded_event *event; /* as it is before rewriting */
    size_t most_room;                   /* that the pipeline has had */
    uint64_t progress, progressed_at;   /* of the pipeline, at the last drain */
    uint64_t samples;                   /* since the first interval was last raised */

    struct map pids; /* of the processes that have written, and may still run */
    uint64_t resident, started_at, next_look_at;
};

/* Before the measurement is opened. Adds to the command's environment. Close it even after a
 * failure. */
bool heap_source_open(struct heap_source *source, const struct sampling_options *sampling,
                      struct measurement_options *measuring, struct error *error);
void heap_source_start(struct heap_source *source, const struct metadata *live,
                       struct frame_reader frames);
/* Allocations are sampled only while the heap event is enabled. Frees always count. */
void heap_source_note_switch(struct heap_source *source, const struct event_list *events);
/* Takes all entries, or they would come after the end of their process. But the program gets no
 * more room while the pipeline has little. It waits for as long as `progress` changes. */
void heap_source_drain(struct heap_source *source, size_t room, uint64_t progress, byte_vec *out);
/* Tells of what was lost since the last call. */
void heap_source_note_losses(struct heap_source *source, const struct notes *notes, byte_vec *out);
/* Before the last drain, and before the reader of frames goes. A program that is left runs on. */
void heap_source_stop(struct heap_source *source);
void heap_source_close(struct heap_source *source);

/* An entry may be longer than a record. Each part has its offset as its address, and the size of
 * the whole as its period. */
#define HEAP_PART_SIZE (56 * KIB)
