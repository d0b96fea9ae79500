/* Looks at the newest samples of a ring that another thread drains, and takes none. */
#pragma once

#include "perfdata/framer.h"
#include "ring/ring.h"

struct ring_observer {
    const struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    bool overwrites;
    uint64_t position; /* of the next record that it has not seen */
    uint64_t joined[RECORD_SIZE_LIMIT / sizeof(uint64_t) + 1];
};

void ring_observer_init(struct ring_observer *observer, const struct ring *ring);

#define NEWEST_SAMPLE_LIMIT 8

/* Where the last ones lie that have come since the last look, newest first. */
struct newest_samples {
    uint64_t positions[NEWEST_SAMPLE_LIMIT];
    size_t count;
};

struct newest_samples ring_observer_look(struct ring_observer *observer);
/* The record lasts until the next call. Nothing keeps the kernel from overwriting it once it is
 * drained. That is a failure if it has happened already, and otherwise the caller must find out
 * afterwards whether it was quick. */
bool ring_observer_decode(struct ring_observer *observer, uint64_t position,
                          const struct metadata *live, struct record *sample);
