/* Cuts a run of bytes into records, and finds the next one after damage. */
#pragma once

#include "perfdata/metadata.h"
#include "records/sideband.h"

/* A record in this machine's byte order, aligned and decoded. */
struct record {
    const struct perf_event_header *header;
    const struct recorded_event *event; /* NULL for the records of tools */
    struct sample sample;               /* the sample, or another record's sample id */
    union sideband body;
    uint64_t offset; /* in its file, when read in file order */
    /* Its own, and that of a record shortly after it; see digest.h. 0 if not worked out. */
    uint32_t digest, coming_digest;
    bool is_plain; /* a sample of an event with a fixed layout */
};

/* Returns the bytes that its fields take, or 0 if it does not fit its event's layout. */
size_t record_decode(const struct metadata *metadata, const struct perf_event_header *header,
                     struct record *record);

/* A short cut past that, for a plain sample like the one in `record`. */
static inline bool record_decode_alike(const struct perf_event_header *header,
                                       struct record *record)
{
    if (!record->is_plain || !sample_decode_alike(&record->event->layout, header, &record->sample))
        return false;
    record->header = header;
    return true;
}

/* Starts to load a usual sample into the processor's cache. Any address will do. It has to be
 * inlined, for gcc drops a call to a function that does nothing else. */
static inline __attribute__((always_inline)) void record_fetch(const void *record)
{
    for (size_t line = 0; line < 5; line++)
        __builtin_prefetch((const char *)record + 64 * line);
}

/* Bytes that are consumed from the front. With a descriptor, more are read as needed. */
struct window {
    const uint8_t *next;
    size_t left;
    uint64_t offset; /* of `next`, in the file */
    int fd;          /* or -1 */
    int failure;     /* the errno of a failed read */
    byte_vec buffer;
};

/* Whether `size` bytes are there. May move them. */
bool window_has(struct window *window, size_t size);
/* Returns how many it could skip. */
uint64_t window_skip(struct window *window, uint64_t size);
/* Moves what is left to the start of the buffer, and returns room for `size` more behind it. */
uint8_t *window_make_room(struct window *window, size_t size);

struct framer {
    const struct metadata *metadata;
    uint64_t scratch[(UINT16_MAX + 1) / 8]; /* for records that cannot be used where they lie */
};

enum framing { FRAME_WHOLE, FRAME_INCOMPLETE, FRAME_DAMAGED };

/* Looks at the record at the front, without consuming it. `record` points into the window, or
 * into the framer until its next use. */
enum framing framer_peek(struct framer *framer, struct window *window, struct record *record);
/* The bytes that follow a record, outside the size in its header. */
uint64_t framer_payload_size(const struct framer *framer, const struct perf_event_header *header);
/* Skips at least one byte, up to where sound records start again or to the end.
 * Returns whether it found any. */
bool framer_recover(struct framer *framer, struct window *window);
