/* Empties the sample rings of a few CPUs, and passes on only the stack bytes that were copied.
 *
 * One thread cannot keep up with hundreds of CPUs, so a group can have a thread of its own, which
 * wakes when a ring fills. Whoever collects from it never waits for that thread to be scheduled. */
#pragma once

#include "host/threads.h"
#include "perfdata/metadata.h"
#include "record/drain/standby.h"

#include <poll.h>
#include <pthread.h>

struct ring_group_options {
    const struct metadata *live; /* the events as the kernel has them */
    bool lists_processes;
    bool keeps_stack_space;                          /* for stacks that are stored as they come */
    bool counts_overwritten;                         /* as lost */
    size_t first_trigger_event, past_trigger_events; /* a sample of one of these is a trigger */
    int realtime_priority;                           /* of a thread; 0 for none */
};

/* A stack of which the kernel has copied all that it may, so there may be more. */
struct full_copy {
    pid_t tid; /* or 0 for none */
    uint64_t start, end;
};

/* What groups have met, besides records. */
struct ring_group_findings {
    pid_vec processes; /* that were sampled, with repeats */
    u64_vec dropped;   /* samples, by event */
    struct full_copy last_full_copy;
    bool met_trigger;
};

struct ring_group {
    const struct ring_group_options *options;
    struct cpu_rings *cpus;
    size_t cpu_count;

    bool has_thread;
    VEC(struct pollfd) watched; /* by its thread; the last is `stop` */
    pthread_t thread;
    int stop;

    pthread_mutex_t lock;    /* for the rest, and for its rings */
    struct standby *standby; /* or NULL */
    byte_vec records;
    struct ring_group_findings findings;
    size_t room;
    uint64_t visits, visited_at;
    uint64_t dropped_unreported;
    struct map stack_ends; /* thread and page -> the visit that touched it, or STACK_TOP */
};

/* It must not move once it is used. */
struct ring_group ring_group_of(const struct ring_group_options *options, struct cpu_rings *cpus,
                                size_t cpu_count);
/* Gives it a thread. On failure the cause is in errno. */
bool ring_group_start(struct ring_group *group);
/* Gives it threads that step in when it is late, if they can start. See standby.h. */
void ring_group_add_standby(struct ring_group *group, bool is_realtime, uint64_t patience,
                            uint64_t interval);

/* Appends all that its forward rings held at the time `since`, or perhaps more. Until the next
 * call, samples past `room` bytes are dropped and counted. */
void ring_group_collect(struct ring_group *group, uint64_t since, size_t room, byte_vec *out,
                        struct ring_group_findings *findings);
/* Takes what is new in the overwrite rings, for the next ring_group_collect(). */
void ring_group_visit_overwritten(struct ring_group *group);
void ring_group_free(struct ring_group *group);

void ring_group_findings_free(struct ring_group_findings *findings);
