#include "perfdata/framer.h"

#include "base/io.h"
#include "records/swap.h"

#include <errno.h>

#define HEADER_SIZE sizeof(struct perf_event_header)
#define READ_SIZE (256 * KIB)
/* Types that perf may yet define, and those of Android's simpleperf. */
#define FUTURE_TYPE_LIMIT 128
#define SIMPLEPERF_FIRST_TYPE 32768
#define SIMPLEPERF_TYPE_LIMIT (SIMPLEPERF_FIRST_TYPE + 64)
/* One sound record can be chance; this many in a row are not. */
#define RECORDS_TO_RECOVER 3

uint8_t *window_make_room(struct window *window, size_t size)
{
    byte_vec *buffer = &window->buffer;
    bool in_buffer = buffer->items;
    if (in_buffer && window->left)
        memmove(buffer->items, window->next, window->left);
    buffer->count = in_buffer ? window->left : 0;
    vec_append(buffer, window->next, in_buffer ? 0 : window->left);
    vec_reserve(buffer, size);
    window->next = buffer->items;
    return buffer->items + window->left;
}

bool window_has(struct window *window, size_t size)
{
    while (window->left < size && window->fd >= 0) {
        ssize_t got = read_some(window->fd, window_make_room(window, READ_SIZE), READ_SIZE);
        if (got > 0) {
            window->left += (size_t)got;
        } else {
            window->failure = got ? errno : 0;
            window->fd = -1;
        }
    }
    return window->left >= size;
}

uint64_t window_skip(struct window *window, uint64_t size)
{
    uint64_t skipped = 0;
    while (skipped < size && window_has(window, 1)) {
        size_t step = MIN(size - skipped, window->left);
        window->next += step;
        window->left -= step;
        skipped += step;
    }
    window->offset += skipped;
    return skipped;
}

size_t record_decode(const struct metadata *metadata, const struct perf_event_header *header,
                     struct record *record)
{
    static const struct perf_event_attr no_attr;
    bool of_tool = header->type >= RECORD_FIRST_OF_TOOLS;
    record->header = header;
    record->event = of_tool ? NULL : metadata_event_of(metadata, header);
    record->is_plain = false;
    if (header->type == PERF_RECORD_SAMPLE) {
        if (!record->event)
            return 0;
        size_t used = sample_decode(&record->event->attr, header, &record->sample);
        record->is_plain = used && record->event->layout.words;
        return used;
    }

    /* Maps and names stay of use even if the event that carried them is not listed. */
    if (!of_tool && !record->event && metadata->events.count)
        record->event = metadata->events.items[0];
    const struct perf_event_attr *attr = record->event ? &record->event->attr : &no_attr;
    size_t used = sideband_decode(header, &record->body);
    if (!used || !sample_id_decode(attr, header, &record->sample))
        return 0;
    return MIN(used + sample_id_size(attr), header->size);
}

static struct perf_event_header header_at(const struct framer *framer, const uint8_t *bytes)
{
    struct perf_event_header header;
    memcpy(&header, bytes, sizeof header);
    if (framer->metadata->swapped)
        swap_header(&header);
    return header;
}

static bool is_simpleperf_type(uint32_t type)
{
    return type >= SIMPLEPERF_FIRST_TYPE && type < SIMPLEPERF_TYPE_LIMIT;
}

static bool is_plausible(struct perf_event_header header)
{
    if (header.type < RECORD_FIRST_OF_TOOLS && header.size % 4)
        return false;
    return header.size >= HEADER_SIZE &&
           ((header.type && header.type < FUTURE_TYPE_LIMIT) || is_simpleperf_type(header.type));
}

static void swap_body(const struct metadata *metadata, struct perf_event_header *header)
{
    if (header->type >= RECORD_FIRST_OF_TOOLS || !metadata->events.count)
        return;
    const struct recorded_event *first = metadata->events.items[0];
    const uint64_t *id = record_event_id(&first->attr, header);
    const struct recorded_event *event = id ? metadata_event_by_id(metadata, bswap_64(*id)) : NULL;
    swap_kernel_record(&(event ?: first)->attr, header);
}

static const struct perf_event_header *normalise(struct framer *framer, const uint8_t *bytes,
                                                 struct perf_event_header header)
{
    if (!framer->metadata->swapped && (uintptr_t)bytes % 8 == 0)
        return (const struct perf_event_header *)bytes;
    struct perf_event_header *copy = memcpy(framer->scratch, bytes, header.size);
    *copy = header;
    if (framer->metadata->swapped)
        swap_body(framer->metadata, copy);
    return copy;
}

static enum framing peek_at(struct framer *framer, struct window *window, size_t at,
                            struct record *record)
{
    if (!window_has(window, at + HEADER_SIZE))
        return FRAME_INCOMPLETE;
    struct perf_event_header header = header_at(framer, window->next + at);
    if (!is_plausible(header))
        return FRAME_DAMAGED;
    if (!window_has(window, at + header.size))
        return FRAME_INCOMPLETE;

    const uint8_t *bytes = window->next + at;
    size_t used = record_decode(framer->metadata, normalise(framer, bytes, header), record);
    if (!used)
        return FRAME_DAMAGED;
    /* A size that damage has raised would swallow the records behind it unnoticed. */
    if (used + 2 * HEADER_SIZE < header.size) {
        struct perf_event_header swallowed = header_at(framer, bytes + used);
        if (is_plausible(swallowed) && record_type_name(swallowed.type))
            return FRAME_DAMAGED;
    }
    return FRAME_WHOLE;
}

uint64_t framer_payload_size(const struct framer *framer, const struct perf_event_header *header)
{
    struct cursor body = record_body(header);
    body.swapped = framer->metadata->swapped;
    if (header->type == RECORD_AUXTRACE)
        return cursor_u64(&body);
    if (header->type == RECORD_TRACING_DATA)
        return ALIGN_UP((uint64_t)cursor_u32(&body), 8);
    return is_simpleperf_type(header->type) ? (uint64_t)header->misc << 16 : 0;
}

static bool sound_records_start_at(struct framer *framer, struct window *window, size_t at)
{
    for (int i = 0; i < RECORDS_TO_RECOVER; i++) {
        struct record record;
        if (i && !window_has(window, at + 1))
            return true;
        if (peek_at(framer, window, at, &record) != FRAME_WHOLE)
            return false;
        if (!record_type_name(record.header->type) && !is_simpleperf_type(record.header->type))
            return false;
        if (i && framer_payload_size(framer, record.header))
            return true;
        at += record.header->size;
    }
    return true;
}

enum framing framer_peek(struct framer *framer, struct window *window, struct record *record)
{
    enum framing framing = peek_at(framer, window, 0, record);
    record->offset = window->offset;
    if (framing != FRAME_WHOLE || record_type_name(record->header->type) ||
        is_simpleperf_type(record->header->type))
        return framing;

    /* A type from the future is believed only if a record follows it. */
    size_t size = record->header->size;
    if (window_has(window, size + HEADER_SIZE) &&
        !is_plausible(header_at(framer, window->next + size)))
        return FRAME_DAMAGED;
    return peek_at(framer, window, 0, record);
}

bool framer_recover(struct framer *framer, struct window *window)
{
    while (window_skip(window, 1))
        if (sound_records_start_at(framer, window, 0))
            return true;
    return false;
}
