/* Finds out from procfs where blocked threads are: for a user whom the scheduler's event tells
 * nothing, and for threads that blocked while nothing was measured.
 *
 * A look becomes a user-mode sample of the wait event, whose time is when it ended and whose period
 * is how long it took. It holds for a wait only if the thread did not switch meanwhile.
 * One without an address found the thread runnable; or, at the start, was refused. */
#pragma once

#include "base/error.h"
#include "events/descriptors.h"
#include "perfdata/framer.h"
#include "sources/waits/look_timer.h"

/* The thread of a made-up switch that says that measuring has stopped (out) or started (in). */
#define LOOKER_ALL_THREADS 0
/* With this in its misc, it only splits the waits that are under way. */
#define LOOKER_MISC_SPLIT PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
/* In a look's misc: the thread was blocked when measuring started, so no switch has told of it. */
#define LOOK_MISC_AT_START PERF_RECORD_MISC_EXACT_IP

struct blocked_sampler {
    const struct descriptors *descriptors;
    const struct metadata *live;
    const struct recorded_event *event; /* NULL makes it do nothing */
    bool is_measuring;
    struct look_timer timer; /* open only if stacks depend on looks */
    struct map threads;      /* all that are measured */
    u32_vec sleepers;        /* those to look at, in turn */
    size_t new_sleeps;       /* since the last looks */
    pid_t memory_of;         /* the process whose memory is open, during a series of looks */
    int memory;
    byte_vec stack;
    uint64_t refusals;
    int refused_because;
};

#define BLOCKED_SAMPLER_OFF ((struct blocked_sampler){.timer = LOOK_TIMER_CLOSED, .memory = -1})

/* For the event of that index, once it is open. */
bool blocked_sampler_open(struct blocked_sampler *sampler, const struct descriptors *descriptors,
                          const struct metadata *live, size_t event, struct error *error);
/* Whether stacks depend on looks. The rings must then be drained when `timer.fd` is readable. */
bool blocked_sampler_is_needed(const struct blocked_sampler *sampler);
/* Learns who is blocked from the records from `start` on. Those about new threads must be among
 * them, or have come before. */
void blocked_sampler_follow(struct blocked_sampler *sampler, const byte_vec *records, size_t start);
/* If it is time, appends a look at each blocked thread whose wait has had none. */
void blocked_sampler_look(struct blocked_sampler *sampler, byte_vec *records);
/* Call it whenever the events may have been switched on or off, and at their start and end. */
void blocked_sampler_note_switch(struct blocked_sampler *sampler, byte_vec *records);
/* Before a file is closed, so that it gets its part of the waits that have not ended. */
void blocked_sampler_split_waits(struct blocked_sampler *sampler, byte_vec *records);
void blocked_sampler_note_refusals(const struct blocked_sampler *sampler,
                                   const struct notes *notes);
void blocked_sampler_free(struct blocked_sampler *sampler);

static inline bool sample_is_look(const struct sample *sample)
{
    return record_cpu_mode(sample->misc) == PERF_RECORD_MISC_USER;
}

/* A look has values for only two registers, which come first: this makes both say so. */
void look_narrow_registers(struct perf_event_attr *attr, struct sample *sample);
