/* Looks at the newest samples of a forward ring that another thread drains, and takes none. */
#pragma once

#include "ring/ring.h"

struct ring_observer {
    const struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t position; /* of the next record that it has not seen */
    uint64_t joined[RECORD_SIZE_LIMIT / sizeof(uint64_t) + 1];
};

void ring_observer_init(struct ring_observer *observer, const struct ring *ring);

#define NO_SAMPLE UINT64_MAX

/* Where the last two lie that have come since the last look. */
struct newest_samples {
    uint64_t last, before;
};

struct newest_samples ring_observer_look(struct ring_observer *observer);
/* Returns NULL for NO_SAMPLE. The record lasts until the next call. Nothing keeps the kernel from
 * overwriting it once it is drained, so the caller must find out afterwards whether it was quick.
 */
const struct perf_event_header *ring_observer_record(struct ring_observer *observer,
                                                     uint64_t position);
