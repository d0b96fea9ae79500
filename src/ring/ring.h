/* The ring buffer through which the kernel hands over an event's records. */
#pragma once

#include "records/record.h"

struct ring {
    struct perf_event_mmap_page *control;
    uint8_t *data;
    size_t size;
    uint64_t position, end;
    uint64_t *joined; /* for a record that wraps around */
};

/* `size` is a power of two, of at least a page. On failure the cause is in errno. */
bool ring_map(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/* Starts a pass over the records that are there now. A pass ends, however fast more arrive. */
void ring_begin(struct ring *ring);
/* Returns the next record, or NULL at the end of the pass. The record stays valid until the next
 * call: only then is its space handed back to the kernel. */
const struct perf_event_header *ring_next(struct ring *ring);
