/* Reads the frames of interpreted code in the processes of a recording.
 *
 * It costs nothing until a process maps an interpreter. From then on the same-CPU read walks the
 * sampled thread's frames, and they wait here until the pipeline has unwound that sample. */
#pragma once

#include "record/interpreters/processes.h"
#include "record/same_cpu/same_cpu.h"
#include "runtimes/runtime.h"

struct interpreters_options {
    struct same_cpu *same_cpu;
    const struct descriptors *descriptors;
    struct mapped_files *held;
    const struct notes *notes;
};

/* Returns NULL on a processor that it does not know. It is freed after `same_cpu`. */
struct interpreters *interpreters_new(const struct interpreters_options *options);

/* For the drain. It gives each record about tasks, in time order, and tends them after each round,
 * which appends records of their own. It also drains when the descriptor, unless -1, is readable.
 */
void interpreters_follow(struct interpreters *interpreters, const struct record *record);
void interpreters_tend(struct interpreters *interpreters, byte_vec *records);
int interpreters_descriptor(const struct interpreters *interpreters);

/* Any thread may call the rest, and the first two take NULL. */
bool interpreters_run_in(struct interpreters *interpreters, pid_t pid);

/* Reads the frames of a thread that is blocked or held. The sample with this one's thread and time
 * gets them when it is unwound. `futex` is what the thread waits on, or 0. If that is part of the
 * interpreter's global lock, it returns the lock; otherwise one whose address is 0. */
struct lock interpreters_look(struct interpreters *interpreters, const struct sample *sample,
                              uint64_t futex);

enum interpreted_reading {
    READING_DONE,
    READING_FAILED,
    READING_NOT_TRIED, /* for that kind of sample */
};

/* Replaces the content of `stack` with what was read at the sample. */
enum interpreted_reading interpreters_take(struct interpreters *interpreters,
                                           const struct perf_event_attr *attr,
                                           const struct sample *sample,
                                           struct interpreted_stack *stack);
/* For interpreters_note(): a sample ran interpreted code. */
void interpreters_count(struct interpreters *interpreters, const struct runtime *runtime,
                        bool is_known);
struct function_table *interpreters_functions(struct interpreters *interpreters);
bool interpreters_were_met(const struct interpreters *interpreters);

/* For runtimes that step through their own code. These two take NULL. */
struct interpreter_process interpreters_find_stepped(struct interpreters *interpreters, pid_t pid);
/* Whether samples should be unwound soon, while the code that they ran is still there. */
bool interpreters_are_urgent(const struct interpreters *interpreters);
/* On the samples' clock. */
uint64_t interpreters_now(const struct interpreters *interpreters);

/* Once all is unwound: says what has left frames unknown, if that is many. Both take NULL. */
void interpreters_note(struct interpreters *interpreters);
void interpreters_free(struct interpreters *interpreters);
