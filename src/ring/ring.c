#include "ring/ring.h"

#include <sys/mman.h>
#include <unistd.h>

bool ring_map(struct ring *ring, int fd, size_t size)
{
    size_t page = (size_t)getpagesize();
    void *memory = mmap(NULL, page + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    *ring = (struct ring){memory, (uint8_t *)memory + page, size};
    return true;
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    free(ring->joined);
    *ring = (struct ring){0};
}

void ring_begin(struct ring *ring)
{
    ring->end = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

const struct perf_event_header *ring_next(struct ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->position, __ATOMIC_RELEASE);
    if (ring->position == ring->end)
        return NULL;

    size_t start = ring->position & (ring->size - 1);
    const struct perf_event_header *header = (const void *)(ring->data + start);
    if (header->size < sizeof *header || header->size > ring->end - ring->position) {
        ring->position = ring->end;
        return ring_next(ring);
    }
    ring->position += header->size;

    size_t before_wrap = ring->size - start;
    if (header->size <= before_wrap)
        return header;
    if (!ring->joined)
        ring->joined = xmalloc(UINT16_MAX + 1);
    memcpy(ring->joined, header, before_wrap);
    memcpy((uint8_t *)ring->joined + before_wrap, ring->data, header->size - before_wrap);
    return (const struct perf_event_header *)ring->joined;
}
