/* Empties the rings, and does at once what needs a process alive. It never waits for anything slow:
 * all other work on the records is the pipeline's. Set the first fields of a zeroed one to start.
 */
#pragma once

#include "capture/held_files.h"
#include "capture/rings.h"
#include "capture/running.h"

struct drainer {
    const struct metadata *live; /* the events as the kernel has them */
    struct running running;
    struct held_files *held;
    bool meets_strangers;    /* samples can come from processes that no record has described */
    bool keeps_stack_space;  /* for stacks that are stored as the kernel sends them */
    bool counts_overwritten; /* as lost */
    size_t first_trigger_event,
        past_trigger_events; /* a sample of one of these sets `met_trigger` */
    bool met_trigger;
    struct rings rings;

    struct map known_processes;
    VEC(pid_t) strangers, departed;
    struct map stack_ends; /* thread and page -> the drain that touched it, or STACK_TOP */
    uint64_t drain_count;
    u64_vec dropped; /* samples, by event */
    uint64_t dropped_unreported;
    uint64_t tracker_losses; /* records about tasks and maps */
};

/* Appends the records that describe a running process, unless that has been done. */
void drainer_describe_process(struct drainer *drainer, pid_t pid, byte_vec *out);
/* Appends what the rings hold. Samples past `room` bytes are dropped and counted; nothing else is.
 */
void drainer_drain(struct drainer *drainer, size_t room, byte_vec *out);
/* Appends what is new in the overwrite rings, which the other leaves alone. Call that next. */
void drainer_drain_overwritten(struct drainer *drainer, byte_vec *out);
void drainer_free(struct drainer *drainer);
