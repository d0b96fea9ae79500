/* uncork's end of the memory that it shares with the shim. The program can write to all of it at
 * any moment, so whatever is read from there is copied first, and then checked. */
#pragma once

#include "base/error.h"
#include "sources/heap/shim/protocol.h"

#include <time.h>

struct heap_channel {
    struct heap_shared *shared; /* NULL until opened */
    int fd;
    clockid_t clock;
    uint64_t tails[HEAP_RING_COUNT];
    int32_t writers[HEAP_RING_COUNT]; /* as the last drain found them */
    uint64_t drained_at, damaged_entries;
};

/* `entry` is a checked copy of the start of `whole`, with its time on the records' clock. */
typedef void heap_entry_handler(void *context, const struct heap_entry *entry, struct bytes whole);

/* Close it even after a failure. */
bool heap_channel_open(struct heap_channel *channel, clockid_t clock, struct error *error);
/* Hands over all that was written before the call. Each ring's entries are in order. */
void heap_channel_drain(struct heap_channel *channel, heap_entry_handler *handle, void *context);
/* Lets the program write over what was drained. */
void heap_channel_make_room(struct heap_channel *channel);
void heap_channel_close(struct heap_channel *channel);
