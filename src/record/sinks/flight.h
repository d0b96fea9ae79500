/* The flight recorder: the last seconds of a recording in memory, written out at each rotation. */
#pragma once

#include "record/sinks/segment_queue.h"

/* Records in the order of their arrival, each after the time at which it leaves the window. */
struct record_queue {
    struct queue_block *first, *last;
    size_t size;
};

struct flight_options {
    uint64_t window_ns;
    uint64_t memory_limit;
    int clock; /* the samples' */
    const struct notes *warnings;
};

struct flight {
    struct sink sink;
    struct segments segments;
    struct flight_options options;
    struct segment_queue unfinished;

    struct process_snapshot before_window;
    /* Region logs come as they are drained, not in time order, so they queue apart. */
    struct record_queue records, region_logs;
    uint64_t latest;
    uint64_t crowded_out_until; /* the time of the last record that the memory limit removed */
};

struct flight flight_of(struct segment_options segment_options, struct flight_options options);
