/* Threads that empty a group's sample rings whenever its own thread is late.
 *
 * That thread reads the program's memory, and so can wait for a lock that a preempted thread of the
 * program holds. One standby thread under SCHED_FIFO covers for that.
 *
 * Among hundreds of runnable threads, one without priority waits for its turn far longer than a
 * ring lasts. The scheduler gives each thread a share, so of several that are mostly asleep, one
 * can always run soon. Any of them may be preempted for long at any point, so they hold no lock:
 * each copies what is new, publishes the copy, and only then frees the ring's space. */
#pragma once

#include "perfdata/metadata.h"
#include "record/drain/rings.h"

struct standby_options {
    const struct metadata *live;
    struct cpu_rings *cpus;
    size_t cpu_count;
    bool keeps_stack_space;
    bool is_realtime;  /* the calling thread has been allowed that */
    uint64_t patience; /* they step in once standby_read() has not been called for so long */
    uint64_t interval; /* and then visit the rings this often */
};

typedef void standby_handler(void *context, const struct perf_event_header *header);

/* A record has room for the whole copy of a stack, whatever was copied. This leaves just enough to
 * show that the copy stopped early. */
static inline void trim_stack_space(struct sample *sample)
{
    sample->stack_space = MIN(sample->stack_space, ALIGN_UP(sample->stack.size + 1, 8));
}

/* From here on, only standby_read() may read those rings. Returns NULL if no thread can start. */
struct standby *standby_start(const struct standby_options *options);
/* Hands over all that the rings have held until now, each ring's records in order. One thread at a
 * time calls it. */
void standby_read(struct standby *standby, standby_handler *take, void *context);
void standby_free(struct standby *standby);
