/* Where a recording goes: a file, a series of them, a window in memory, or a live view.
 * Each of those has a sink as its first member. Only `add` and `rotate` are required. */
#pragma once

#include "base/clock.h"
#include "base/error.h"
#include "binaries/binary.h"

/* How long after its first trigger a rotation may come. */
#define LONGEST_TRIGGER_DELAY NS_PER_S

/* A moment by which all that has been sampled is handed over, with its names. */
struct rotation {
    uint64_t first_trigger, last_trigger; /* on the samples' clock, if one was chosen */
    char reason[192];
    bool is_last;
};

struct sink {
    /* Before anything is measured; then once the events are open; then once the command runs.
     * `stored` describes the records, and lasts until close(). */
    bool (*prepare)(struct sink *sink, struct error *error);
    bool (*open)(struct sink *sink, struct metadata *stored, struct error *error);
    bool (*start)(struct sink *sink, struct error *error);

    /* These run on the pipeline's thread. Records come as they are stored, in time order. */
    void (*add)(struct sink *sink, const struct perf_event_header *header);
    /* Without it, tables of names collect in `stored`. */
    void (*add_names)(struct sink *sink, struct bytes table);
    /* With it, only code that may be gone without a trace gets names in that way. The sink looks up
     * the rest at a rotation, in `sources`, which last as long as the pipeline. */
    void (*take_over_naming)(struct sink *sink, const struct binary_sources *sources);
    /* About five times a second. */
    bool (*flush)(struct sink *sink, struct error *error);
    bool (*rotate)(struct sink *sink, const struct rotation *rotation, struct error *error);

    /* At the end, however far things got. */
    void (*close)(struct sink *sink);

    /* The sink sets these. */
    const char *name; /* of the one file, or NULL */
    bool is_pipe;
    bool takes_late_features; /* that `stored` gains after open() */
    bool wants_rotation;
    uint64_t size;               /* written so far */
    size_t unfinished_rotations; /* whose files are yet to appear */
};
