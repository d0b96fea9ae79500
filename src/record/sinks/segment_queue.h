/* Completes files whose frames have not been looked up yet. Their names are found on another
 * thread, while sampling goes on, and all that this took is freed once no file waits. So a recorder
 * that runs for days holds no debug information. */
#pragma once

#include "record/pipeline/sink.h"
#include "record/pipeline/symbolizer.h"
#include "record/sinks/segment.h"

struct waiting_segment {
    struct segment *segment;
    struct rotation rotation;
};

struct segment_queue {
    const struct notes *warnings;         /* never NULL */
    const struct binary_sources *sources; /* NULL if files get no names */
    VEC(struct waiting_segment) waiting;  /* oldest first */
    struct symbolizer *symbolizer;
};

/* Takes over a segment that has all its records. */
void segment_queue_add(struct segment_queue *queue, struct segment *segment,
                       const struct rotation *rotation);
/* Finishes those whose names come within `patience`. Fails only for the recording's last rotation.
 */
bool segment_queue_advance(struct segment_queue *queue, uint64_t patience, struct error *error);
/* A disk that is full today must not end the recorder, so only the last rotation's loss is a
 * failure. */
bool segment_queue_survive_loss(const struct segment_queue *queue, const struct rotation *rotation,
                                const struct error *error);
void segment_queue_free(struct segment_queue *queue);
