/* uncork's end of the channel that <uncork/region.h> speaks. The program can write to all of the
 * shared memory at any moment, so whatever is read from there is copied first, and then checked. */
#pragma once

#include "base/error.h"
#include "base/vec.h"
#include "control/mark.h"

/* A slot that a thread has claimed. */
struct region_client {
    uint32_t slot, tail;
    uint32_t freed;        /* the memory before this position has been given back */
    int32_t pid, tid;      /* as the records have them */
    uint64_t clock_offset; /* by which its times are ahead of theirs */
    const uint8_t *ring;
};

struct region_channel {
    char variable[64];                 /* for the command's environment */
    int doorbell;                      /* polls as readable when there is reason to drain */
    VEC(struct region_client) clients; /* oldest first */

    uint64_t lost_calls, damaged_entries;
    bool was_full;

    int memory, doorbell_input, clock;
    struct uncork_channel *shared; /* NULL until opened */
    uint32_t slot_count;
    const struct mark_counters *counters;
    uint64_t checked_at;
};

/* Without `wants_regions` only pauses and snapshots come. Close it even after a failure. */
bool region_channel_open(struct region_channel *channel, bool wants_regions, int clock,
                         struct error *error);
/* Before the program starts. The counters must outlast the channel. */
void region_channel_set_counters(struct region_channel *channel,
                                 const struct mark_counters *counters);
/* Hands over each thread's new marks in order. A thread that waits for one of them to take effect
 * goes on once the handler has returned. The `last` time, every thread counts as gone. */
void region_channel_drain(struct region_channel *channel, bool last, mark_handler *handle,
                          void *context);
void region_channel_close(struct region_channel *channel);
