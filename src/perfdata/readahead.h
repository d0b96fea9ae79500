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
    size_t size;               /* of all its records */
    const struct record *halt; /* follows them, or NULL. The scout waits, so the stream is free. */
    bool is_last;
};

/* Takes over a mapped stream until scout_end(). Returns NULL if there is no thread to be had. */
struct scout *scout_start(struct stream *stream, enum digest_kind digests);
/* The batch is valid until the next call. Passes on what the stream has noted. */
const struct batch *scout_next(struct scout *scout);
/* Waits until the stream is at rest, which it stays until the next scout_next(). Takes NULL. */
void scout_settle(struct scout *scout);
void scout_end(struct scout *scout);
