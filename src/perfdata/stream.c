#include "perfdata/stream.h"

#include "base/progress.h"
#include "perfdata/input.h"

#include <inttypes.h>

#define UNPACK_SIZE (256 * KIB)
#define DAMAGE_NOTE_LIMIT 10
#define TRACING_DATA_LIMIT (256 * MIB)
#define PROGRESS_STEP (256 * KIB)
#define MAPPED_AT_A_FAULT (64 * KIB)
/* Less than this may be the trickle of a live recorder, which has a status line of its own. */
#define QUIET_PIPE_SIZE (16 * MIB)

/* A kilobyte could unpack to a million records, all waiting in memory for their turn. Real ones
 * differ at least in their times, so each takes a stored byte or more. */
#define RECORD_COST 256
#define SKIPPED_BYTE_COST 16
#define FIRST_ALLOWANCE (RECORD_COST * (int64_t)MIB)
#define ALLOWANCE_OF_A_BYTE (RECORD_COST * INT64_C(4))

struct stream *stream_open(const struct metadata *metadata, const char *name, struct window stored,
                           const struct notes *notes)
{
    struct stream *stream = xcalloc(1, sizeof *stream);
    stream->name = name;
    stream->notes = notes;
    stream->stored = stored;
    stream->is_mapped = stored.fd < 0;
    stream->progress_due = !name ? UINT64_MAX : stream->is_mapped ? 0 : QUIET_PIPE_SIZE;
    stream->unpacked.fd = -1;
    stream->allowance = FIRST_ALLOWANCE;
    stream->outer.metadata = stream->inner.metadata = metadata;
    return stream;
}

void stream_report_damage(struct stream *stream, uint64_t offset, uint64_t size)
{
    stream->losses.damaged_bytes += size;
    if (stream->losses.damaged_places++ < DAMAGE_NOTE_LIMIT)
        note(stream->notes,
             "%s is damaged: skipped %" PRIu64 " bytes at offset %" PRIu64 " (%#" PRIx64 ")",
             stream->name, size, offset, offset);
}

/* All compressed records form one zstd stream, so damage loses all up to the next frame. */
static void lose_zstd_stream(struct stream *stream)
{
    stream_report_damage(stream, stream->packed_offset, stream->packed.size);
    stream->zstd_is_lost = true;
    stream->zstd_has_more = false;
    stream->packed.pos = stream->packed.size;
    stream->unpacked.left = 0;
    ZSTD_DCtx_reset(stream->zstd, ZSTD_reset_session_only);
}

static bool unpack_more(struct stream *stream)
{
    if (!stream->zstd_has_more)
        return false;
    ZSTD_outBuffer out = {.dst = window_make_room(&stream->unpacked, UNPACK_SIZE),
                          .size = UNPACK_SIZE};
    if (ZSTD_isError(ZSTD_decompressStream(stream->zstd, &out, &stream->packed))) {
        lose_zstd_stream(stream);
        return false;
    }
    stream->unpacked.left += out.pos;
    stream->zstd_has_more = stream->packed.pos < stream->packed.size || out.pos == out.size;
    return true;
}

static void start_unpacking(struct stream *stream, const struct record *record)
{
    struct cursor body = record_body(record->header);
    body.swapped = stream->outer.metadata->swapped;
    if (record->header->type == RECORD_COMPRESSED2) {
        /* perf 6.16 can overstate this length. */
        uint64_t length = cursor_u64(&body);
        body.left = MIN(length, body.left);
    }
    if (stream->zstd_is_lost && (body.left < 4 || memcmp(body.next, "\x28\xb5\x2f\xfd", 4) != 0)) {
        stream->losses.damaged_bytes += record->header->size;
        return;
    }
    if (!stream->zstd)
        stream->zstd = allocated(ZSTD_createDCtx());
    stream->packed = (ZSTD_inBuffer){.src = body.next, .size = body.left};
    stream->packed_offset = record->offset;
    stream->allowance += ALLOWANCE_OF_A_BYTE * (int64_t)body.left;
    stream->zstd_has_more = true;
    stream->zstd_is_lost = false;
}

/* Samples may be copies of much the same stack, and those without a time never wait. */
static int64_t cost_of(const struct record *record)
{
    if (record->header->type == PERF_RECORD_SAMPLE)
        return record->sample.time ? RECORD_COST : 0;
    return MAX(record->header->size, RECORD_COST);
}

static bool next_unpacked(struct stream *stream, struct record *record)
{
    struct window *window = &stream->unpacked;
    while (stream->allowance >= 0) {
        enum framing framing = framer_peek(&stream->inner, window, record);
        if (framing == FRAME_WHOLE) {
            window_skip(window, record->header->size);
            record->offset = stream->packed_offset;
            stream->allowance -= cost_of(record);
            return true;
        }
        if (framing == FRAME_DAMAGED) {
            uint64_t start = window->offset;
            framer_recover(&stream->inner, window);
            stream_report_damage(stream, stream->packed_offset, window->offset - start);
            stream->allowance -= SKIPPED_BYTE_COST * (int64_t)(window->offset - start);
        } else if (!unpack_more(stream)) {
            return false;
        }
    }
    stream->losses.is_past_limit = true;
    return false;
}

/* Each header leads to the next, which would mean a wait for memory at every record. */
static inline __attribute__((always_inline)) void fetch_ahead(const struct window *window,
                                                              size_t record_size)
{
    if (FETCH_DISTANCE * record_size >= window->left)
        return;
    const uint8_t *coming = window->next + FETCH_DISTANCE * record_size;
    /* The size of a stack's copy follows it. */
    __builtin_prefetch(coming - 2 * sizeof(uint64_t));
    record_fetch(coming);
}

/* The processor drops a prefetch from a page that is not mapped yet, so the faults go ahead. */
static void fault_ahead(struct stream *stream)
{
    const struct window *window = &stream->stored;
    if (stream->is_mapped && window->left > 2 * MAPPED_AT_A_FAULT)
        (void)*(const volatile uint8_t *)(window->next + 2 * MAPPED_AT_A_FAULT);
    stream->fault_due = ALIGN_UP(window->offset + 1, MAPPED_AT_A_FAULT);
}

/* Consumes the record at the front and what follows it. Reading on may move the window's bytes,
 * so a record with a payload is first put aside. */
static bool consume(struct stream *stream, struct record *record)
{
    struct window *window = &stream->stored;
    uint64_t size = framer_payload_size(&stream->outer, record->header);
    if (size)
        record->header = memmove(stream->outer.scratch, record->header, record->header->size);
    window_skip(window, record->header->size);
    fetch_ahead(window, record->header->size);

    stream->payload = (struct bytes){0};
    if (record->header->type == RECORD_AUXTRACE)
        stream->losses.aux_bytes += size;
    if (record->header->type == RECORD_TRACING_DATA && size <= TRACING_DATA_LIMIT &&
        window_has(window, size))
        stream->payload = (struct bytes){window->next, size};
    return window_skip(window, size) == size;
}

static void report_progress(struct stream *stream)
{
    const struct window *window = &stream->stored;
    progress_reading(stream->name, window->offset,
                     stream->is_mapped ? window->offset + window->left : 0);
    stream->progress_due = window->offset + PROGRESS_STEP;
}

/* The latest records are still waiting for their turn, so their pages stay. */
static void trim(struct stream *stream)
{
    uint64_t offset = stream->stored.offset;
    if (stream->trims && offset > TRIM_INTERVAL)
        input_trim((struct bytes){stream->trims, offset - TRIM_INTERVAL});
    stream->trim_due = offset + TRIM_INTERVAL;
}

static bool next_alike(struct stream *stream, struct record *record)
{
    struct window *window = &stream->stored;
    if (window->left < sizeof *record->header || (uintptr_t)window->next % 8 ||
        stream->outer.metadata->swapped)
        return false;
    const struct perf_event_header *header = (const void *)window->next;
    size_t size = header->size;
    if (size > window->left || !record_decode_alike(header, record))
        return false;
    record->offset = window->offset;
    window->next += size;
    window->left -= size;
    window->offset += size;
    fetch_ahead(window, size);
    return true;
}

static bool next_stored(struct stream *stream, struct record *record)
{
    struct window *window = &stream->stored;
    if (window->offset >= stream->progress_due)
        report_progress(stream);
    if (window->offset >= stream->trim_due)
        trim(stream);
    if (window->offset >= stream->fault_due)
        fault_ahead(stream);
    if (next_alike(stream, record))
        return true;
    for (;;) {
        enum framing framing = framer_peek(&stream->outer, window, record);
        if (framing == FRAME_WHOLE) {
            stream->losses.ends_mid_record = !consume(stream, record);
            return !stream->losses.ends_mid_record;
        }
        if (!window->left)
            return false;
        /* A record that runs past the end was cut, unless sound ones lie within its reach. */
        uint64_t start = window->offset;
        if (!framer_recover(&stream->outer, window) && framing == FRAME_INCOMPLETE) {
            stream->losses.ends_mid_record = true;
            return false;
        }
        stream_report_damage(stream, start, window->offset - start);
    }
}

bool stream_next(struct stream *stream, struct record *record)
{
    if (stream->zstd && next_unpacked(stream, record))
        return true;
    if (stream->losses.is_past_limit)
        return false;
    if (!next_stored(stream, record)) {
        stream->losses.ends_mid_record |= stream->unpacked.left > 0;
        return false;
    }
    uint32_t type = record->header->type;
    if ((type == RECORD_COMPRESSED || type == RECORD_COMPRESSED2) && !stream->leaves_packed)
        start_unpacking(stream, record);
    return true;
}

bool stream_lends(const struct stream *stream, const struct record *record)
{
    const uint8_t *bytes = (const uint8_t *)record->header;
    return stream->is_mapped && bytes + record->header->size == stream->stored.next;
}

void stream_close(struct stream *stream)
{
    ZSTD_freeDCtx(stream->zstd);
    vec_free(&stream->stored.buffer);
    vec_free(&stream->unpacked.buffer);
    free(stream);
}
