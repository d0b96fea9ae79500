/* Turns context switches, and the stacks that were seen at or after them, into a sample for each
 * wait (perfdata/wait.h). A wait whose stack was not seen, or is in doubt, gets none.
 * A zeroed one is ready. */
#pragma once

#include "perfdata/framer.h"

typedef void wait_handler(void *context, struct record *sample);

struct waits {
    struct map threads;
    uint64_t losses; /* how often the rings have overflowed */
    bool is_paused;
};

/* These take records in time order: the wait event's switches and unwound samples, and all others.
 */
void waits_add(struct waits *waits, const struct record *record, wait_handler *emit, void *context);
void waits_notice(struct waits *waits, const struct record *record);
void waits_free(struct waits *waits);
