/* Runs ahead of a reader on a thread of its own: faults the file in, inflates it, and checks and
 * digests each record. It waits at a record that may change how the following ones are read. */
#pragma once

#include "perfdata/digest.h"
#include "perfdata/order.h"
#include "perfdata/stream.h"

/* Consecutive records, with their times as the sequencer wants them. */
struct batch {
    held_vec records; /* one that has an owner lies in `copies`; the others last */
    byte_vec copies;
    size_t size; /* of all its records */
    /* Follows them, or NULL. The thread waits there, so the stream is free. */
    const struct record *halt;
    bool is_last;
};

/* Takes over a mapped stream until readahead_end(). Returns NULL if there is no thread to be had.
 */
struct readahead *readahead_start(struct stream *stream, enum digest_kind digests);
/* The batch is valid until the next call. Passes on what the stream has noted. */
const struct batch *readahead_next(struct readahead *readahead);
/* Waits until the stream is at rest, which it stays until the next readahead_next(). Takes NULL. */
void readahead_settle(struct readahead *readahead);
void readahead_end(struct readahead *readahead);
