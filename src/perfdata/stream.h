/* The records of one file or pipe, in the order stored, with the compressed ones unpacked. */
#pragma once

#include "base/error.h"
#include "perfdata/framer.h"

#include <zstd.h>

struct stream_losses {
    uint64_t damaged_places, damaged_bytes;
    uint64_t aux_bytes;
    bool ends_mid_record;
    bool is_past_limit; /* its compressed records unpack to too much, so it was not read on */
};

struct stream {
    const char *name;
    const struct notes *notes; /* told of each damaged place */
    struct window stored;
    bool is_mapped;       /* records that lie in `stored` stay valid */
    bool leaves_packed;   /* compressed records are passed over */
    const uint8_t *trims; /* the start of an input's mapping, to trim it behind itself; or NULL */
    uint64_t progress_due, trim_due, fault_due; /* offsets */
    struct stream_losses losses;
    struct bytes payload; /* the tracing data behind the current record */

    struct window unpacked;
    ZSTD_DCtx *zstd;
    ZSTD_inBuffer packed;
    uint64_t packed_offset;
    int64_t allowance; /* how much more may be unpacked */
    bool zstd_has_more, zstd_is_lost;
    struct framer outer, inner;
};

struct stream *stream_open(const struct metadata *metadata, const char *name, struct window stored,
                           const struct notes *notes);
/* Returns false at the end. `record` must be zeroed, or as an earlier call left it. It is valid
 * until the next call, unless stream_lends() it. */
bool stream_next(struct stream *stream, struct record *record);
/* Whether the record lies in the mapped file. */
bool stream_lends(const struct stream *stream, const struct record *record);
/* Counts and reports bytes that cannot be used. */
void stream_report_damage(struct stream *stream, uint64_t offset, uint64_t size);
void stream_close(struct stream *stream);
