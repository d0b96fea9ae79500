#include "ring/ring.h"

#include "base/io.h"
#include "events/open.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel overwrites exactly when the reader cannot tell it how far it has read. */
static bool map(struct ring *ring, int fd, size_t size, bool overwrites)
{
    size_t page = (size_t)getpagesize();
    void *memory =
        mmap(NULL, page + size, PROT_READ | (overwrites ? 0 : PROT_WRITE), MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return false;
    *ring = (struct ring){.control = memory,
                          .data = (uint8_t *)memory + page,
                          .size = size,
                          .fd = fd,
                          .overwrites = overwrites};
    return true;
}

bool ring_map(struct ring *ring, int fd, size_t size)
{
    return map(ring, fd, size, false);
}

bool ring_map_overwriting(struct ring *ring, int fd, size_t size)
{
    return map(ring, fd, size, true);
}

void ring_unmap(struct ring *ring)
{
    if (ring->control)
        munmap(ring->control, (size_t)getpagesize() + ring->size);
    vec_free(&ring->unread);
    free(ring->joined);
    *ring = (struct ring){0};
}

bool ring_open(struct ring *ring, const struct perf_event_attr *writer, int cpu, size_t size,
               size_t watermark)
{
    struct perf_event_attr attr = dummy_attr();
    attr.disabled = attr.watermark = 1;
    attr.wakeup_watermark = (uint32_t)watermark;
    attr.write_backward = writer->write_backward;
    attr.use_clockid = writer->use_clockid;
    attr.clockid = writer->clockid;
    struct event_place place = place_of_thread(0);
    place.cpu = cpu;
    int fd = attr_open(&attr, place);
    if (fd >= 0 && !(attr.write_backward ? ring_map_overwriting : ring_map)(ring, fd, size))
        close_fd(&fd);
    return fd >= 0;
}

void ring_close(struct ring *ring)
{
    int fd = ring->control ? ring->fd : -1;
    ring_unmap(ring);
    close_fd(&fd);
}

/* The two barriers that linux/perf_event.h asks for: records are read only after the head that
 * announces them, and their space is handed back only after they have been read. */
static uint64_t load_head(const struct ring *ring)
{
    return __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
}

static void hand_back(struct ring *ring)
{
    __atomic_store_n(&ring->control->data_tail, ring->position, __ATOMIC_RELEASE);
}

/* Records are multiples of 8 bytes, so a header never wraps. */
static const struct perf_event_header *header_at(const struct ring *ring, uint64_t position)
{
    return (const void *)(ring->data + (position & (ring->size - 1)));
}

static const struct perf_event_header *record_at(struct ring *ring, uint64_t position)
{
    const struct perf_event_header *header = header_at(ring, position);
    size_t before_wrap = ring->size - (position & (ring->size - 1));
    if (header->size <= before_wrap)
        return header;
    if (!ring->joined)
        ring->joined = xmalloc(UINT16_MAX + 1);
    memcpy(ring->joined, header, before_wrap);
    memcpy((uint8_t *)ring->joined + before_wrap, ring->data, header->size - before_wrap);
    return (const struct perf_event_header *)ring->joined;
}

/* The head falls from 0, so walking up from it meets ever older records. */
static void list_unread(struct ring *ring)
{
    uint64_t head = load_head(ring);
    uint64_t fresh = ring->position - head;
    uint64_t walked = 0;
    size_t largest = 0;
    while (walked < fresh) {
        size_t size = header_at(ring, head + walked)->size;
        largest = MAX(largest, size);
        /* Pausing does not wait for a record that is being written, over the oldest ones. */
        if (size < sizeof(struct perf_event_header) ||
            walked + size + (walked ? largest : 0) > ring->size)
            break;
        vec_push(&ring->unread, head + walked);
        walked += size;
    }
    ring->overwritten += fresh - MIN(walked, fresh);
    ring->position = head;
}

void ring_begin(struct ring *ring)
{
    if (ring->overwrites) {
        ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 1);
        list_unread(ring);
    } else {
        ring->limit = ring->position + ring->size;
    }
}

static const struct perf_event_header *next_forward(struct ring *ring)
{
    hand_back(ring);
    if (ring->position == ring->head)
        ring->head = load_head(ring);
    if (ring->position == ring->head || ring->position >= ring->limit)
        return NULL;

    size_t size = header_at(ring, ring->position)->size;
    if (size < sizeof(struct perf_event_header) || size > ring->head - ring->position) {
        ring->position = ring->head;
        return NULL;
    }
    ring->position += size;
    /* Another CPU wrote them. The next record is likely as long, and its last word is read early.
     */
    __builtin_prefetch(header_at(ring, ring->position));
    __builtin_prefetch(header_at(ring, ring->position + size - sizeof(uint64_t)));
    return record_at(ring, ring->position - size);
}

const struct perf_event_header *ring_next(struct ring *ring)
{
    if (!ring->overwrites)
        return next_forward(ring);
    return ring->unread.count ? record_at(ring, ring->unread.items[--ring->unread.count]) : NULL;
}

void ring_done(struct ring *ring)
{
    ring->unread.count = 0;
    if (ring->overwrites)
        ioctl(ring->fd, PERF_EVENT_IOC_PAUSE_OUTPUT, 0);
    else
        hand_back(ring);
}
