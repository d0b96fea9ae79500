#include "record/same_cpu/ring_observer.h"

static uint64_t load_head(const struct ring_observer *observer)
{
    return __atomic_load_n(&observer->control->data_head, __ATOMIC_ACQUIRE);
}

void ring_observer_init(struct ring_observer *observer, const struct ring *ring)
{
    observer->control = ring->control;
    observer->data = ring->data;
    observer->size = ring->size;
    observer->overwrites = ring->overwrites;
    observer->position = load_head(observer);
}

static const struct perf_event_header *header_at(const struct ring_observer *observer,
                                                 uint64_t position)
{
    return (const void *)(observer->data + (position & (observer->size - 1)));
}

/* Near the ring's end a record is copied even if it does not wrap, since its size may change. */
static const struct perf_event_header *record_at(struct ring_observer *observer, uint64_t position)
{
    const struct perf_event_header *header = header_at(observer, position);
    size_t before_wrap = observer->size - (position & (observer->size - 1));
    if (before_wrap >= sizeof observer->joined)
        return header;
    size_t size = header->size;
    size = MIN(size, observer->size);
    size_t first = MIN(size, before_wrap);
    memcpy(mempcpy(observer->joined, header, first), observer->data, size - first);
    return (const void *)observer->joined;
}

static bool is_overwritten(const struct ring_observer *observer, uint64_t position)
{
    uint64_t head = load_head(observer);
    return (observer->overwrites ? position - head : head - position) >= observer->size;
}

bool ring_observer_decode(struct ring_observer *observer, uint64_t position,
                          const struct metadata *live, struct record *sample)
{
    /* The head does not tell of a record that is still being written, so this may be any bytes. */
    return record_decode(live, record_at(observer, position), sample) && sample->event &&
           !is_overwritten(observer, position);
}

static void add_newest(struct newest_samples *newest, uint64_t position)
{
    newest->count = MIN(newest->count + 1, NEWEST_SAMPLE_LIMIT);
    memmove(newest->positions + 1, newest->positions, (newest->count - 1) * sizeof position);
    *newest->positions = position;
}

struct newest_samples ring_observer_look(struct ring_observer *observer)
{
    uint64_t head = load_head(observer);
    uint64_t at = observer->position;
    struct newest_samples newest = {0};
    observer->position = head;
    /* Such a ring is written backward. */
    if (observer->overwrites && head != at && header_at(observer, head)->type == PERF_RECORD_SAMPLE)
        add_newest(&newest, head);
    if (observer->overwrites)
        return newest;
    if (head - at > observer->size)
        return newest;
    while (at < head) {
        struct perf_event_header header = *header_at(observer, at);
        if (header.size < sizeof header || header.size % sizeof(uint64_t))
            return (struct newest_samples){0};
        if (header.type == PERF_RECORD_SAMPLE)
            add_newest(&newest, at);
        at += header.size;
    }
    return newest;
}
