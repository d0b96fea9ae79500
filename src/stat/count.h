/* Reads the counters of a measurement. */
#pragma once

#include "measure/measurement.h"

/* One event's total for one thread or CPU. It was on a counter for `running` of the `enabled`
 * nanoseconds. */
struct count {
    uint32_t event; /* its index in the list */
    int cpu;        /* or -1 */
    pid_t tid;      /* or -1 */
    uint64_t value, enabled, running;
};

/* All counts at one moment. Those of one measurement always come in the same order. */
struct counts {
    VEC(struct count) all;
    uint64_t time_ns;     /* since the start */
    uint64_t measured_ns; /* of that, the part that was not paused */
};

/* Sets the attrs for counting; call it before opening. */
void counting_prepare(struct event_list *events, enum target_kind kind);

struct counting {
    struct measurement *measurement;

    /* For user_time and system_time, which come from procfs. */
    bool wants_times, lost_times, was_measuring;
    struct cpu_times times, last_times;

    uint64_t switches_before_exec;
};

/* Call these between opening and starting, and after each switch of the events. */
void counting_begin(struct counting *counting, struct measurement *measurement);
void counting_note_switch(struct counting *counting);

bool counting_read(struct counting *counting, struct counts *counts, struct error *error);

/* Context switches happen in the kernel, so without privileges they count 0. This replaces that 0
 * with the total from the command's rusage, if the command has ended and was measured
 * throughout. */
void counting_recover_switches(const struct counting *counting, struct counts *counts);

/* Notes the events that are 0 because this user may not see them happen. */
void counts_note_hidden(const struct counts *counts, const struct event_list *events,
                        const struct notes *notes);

struct cpu_times workload_times(const struct workload *workload);
