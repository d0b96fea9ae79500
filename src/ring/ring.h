/* The ring buffer through which the kernel hands over an event's records. One iterator serves both
 * kinds: begin, next until it gives NULL, done. No record comes twice, and they come in time order.
 *
 * A forward ring loses the newest records when it is full. An overwrite ring, of an event with
 * `write_backward`, loses the oldest, so it needs no reader until its content is wanted. */
#pragma once

#include "records/record.h"

struct ring {
    struct perf_event_mmap_page *control;
    uint8_t *data;
    size_t size;
    int fd;
    bool overwrites;

    uint64_t position; /* forward: of the next record; overwrite: the head at the last pass */
    uint64_t head, limit;
    u64_vec unread;       /* overwrite: positions, newest first */
    uint64_t overwritten; /* bytes that no pass has seen */
    uint64_t *joined;     /* for a record that wraps around */
};

/* What helps when a ring is refused for the memory that it locks. */
#define RING_LOCK_ADVICE "end other recordings, or raise 'ulimit -l' or kernel.perf_event_mlock_kb."

/* `size` is a power of two, of at least a page. On failure the cause is in errno. */
bool ring_map(struct ring *ring, int fd, size_t size);
bool ring_map_overwriting(struct ring *ring, int fd, size_t size);
void ring_unmap(struct ring *ring);

/* A thread's event hangs up when the thread ends, so this ring belongs to an idle event of uncork's
 * own. That is then the only one to watch, however many events like `writer` are redirected to it.
 */
bool ring_open(struct ring *ring, const struct perf_event_attr *writer, int cpu, size_t size,
               size_t watermark);
void ring_close(struct ring *ring);

/* Pauses an overwrite ring; what happens meanwhile is lost, and counted by the kernel. */
void ring_begin(struct ring *ring);
/* Returns the next record, or NULL. It stays valid until the next call: only then is its space
 * handed back. A forward pass follows new records, but for no more than the ring's size. */
const struct perf_event_header *ring_next(struct ring *ring);
/* A forward ring keeps what was not taken for the next pass; an overwrite ring drops it. */
void ring_done(struct ring *ring);
