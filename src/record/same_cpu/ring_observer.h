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
/* Returns the last sample that has come since the last call, or NULL. Nothing keeps the kernel from
 * overwriting it once it is drained, so the caller must find out afterwards whether it was quick.
 */
const struct perf_event_header *ring_observer_newest_sample(struct ring_observer *observer);
