/* Completes files whose frames have not been looked up yet. Their names are found on another
 * thread, while sampling goes on, and all that this took is freed once no file waits. So a recorder
 * that runs for days holds no debug information. Set `warnings` in a zeroed one to start. */
#pragma once

#include "record/pipeline/sink.h"
#include "record/pipeline/symbolizer.h"
#include "record/sinks/segment.h"

struct waiting_clip {
    struct clip *clip;
    struct cut cut;
};

struct finisher {
    const struct notes *warnings;
    const struct binary_sources *sources; /* NULL if files get no names */
    VEC(struct waiting_clip) waiting;     /* oldest first */
    struct namer *namer;
};

/* Takes over a clip that has all its records. */
void finisher_add(struct finisher *finisher, struct clip *clip, const struct cut *cut);
/* Finishes those whose names come within `patience`. Fails only for the recording's last cut. */
bool finisher_advance(struct finisher *finisher, uint64_t patience, struct error *error);
/* A disk that is full today must not end the recorder, so only the last cut's loss is a failure. */
bool finisher_bear_loss(const struct finisher *finisher, const struct cut *cut,
                        const struct error *error);
void finisher_free(struct finisher *finisher);
