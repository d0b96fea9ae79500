/* libuncork: count and sample events, run commands, and read recordings. See docs/library.md.
 *
 * A function that can fail returns false or NULL and fills `error`, which may be NULL. Each close
 * function takes NULL. A handle is for one thread at a time. Structs that the library returns are
 * its own, and may gain members at their ends.
 *
 * Once memory has run out, each call on that handle fails with ENOMEM or finds nothing. Close it.
 *
 * SPDX-License-Identifier: MIT */
#ifndef UNCORK_UNCORK_H
#define UNCORK_UNCORK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct uncork_error {
    int code;           /* an errno, or 0 */
    char message[2048]; /* the cause, and what to do about it */
};

/* Workloads: commands that are forked but held back, so that events can be opened on them first. */

struct uncork_workload;

/* `command` ends with NULL, and is looked up in PATH. */
struct uncork_workload *uncork_workload_prepare(char *const *command, struct uncork_error *error);
pid_t uncork_workload_pid(const struct uncork_workload *workload);
/* Returns once its exec has succeeded or failed. */
bool uncork_workload_start(struct uncork_workload *workload, struct uncork_error *error);
/* Returns its status as a shell reports it. One that was not started ends without running.
 * Before Linux 6.15, returns -1 with ECHILD if SIGCHLD is ignored or another wait() has taken it.
 */
int uncork_workload_wait(struct uncork_workload *workload);
/* Kills it if it is still running. */
void uncork_workload_close(struct uncork_workload *workload);

/* Events */

struct uncork_events;

struct uncork_event_options {
    size_t size; /* of this struct */
    /* Measure this command, which has not been started, from its exec on. Otherwise the events are
     * off, and cover the caller's process. Later threads and children are included in both cases.
     */
    const struct uncork_workload *workload;
    uint64_t period, frequency; /* either one takes samples instead of counting */
    uint64_t flags;
};

#define UNCORK_THIS_THREAD 1u /* the calling thread, and nothing else */
#define UNCORK_CALLCHAINS 2u  /* in samples, by frame pointers */

/* `names` is as for `uncork stat -e`. `options` may be NULL. */
struct uncork_events *uncork_events_open(const char *names,
                                         const struct uncork_event_options *options,
                                         struct uncork_error *error);
bool uncork_events_start(struct uncork_events *events, struct uncork_error *error);
bool uncork_events_stop(struct uncork_events *events, struct uncork_error *error);
/* Lines about fallbacks and events that were left out, or "". */
const char *uncork_events_warnings(struct uncork_events *events);
void uncork_events_close(struct uncork_events *events);

struct uncork_count {
    const char *event, *unit;
    double value;    /* in that unit, and scaled up for the time that it was not on a counter */
    bool is_counted; /* false if it never was, or if this machine lacks the event */
    uint64_t enabled_ns, running_ns;
};

/* Reads the totals since opening. They are then listed by index, up to a NULL, until the next read.
 */
bool uncork_events_read(struct uncork_events *events, struct uncork_error *error);
const struct uncork_count *uncork_events_count(const struct uncork_events *events, size_t index);

struct perf_event_header;

struct uncork_record {
    const struct perf_event_header *header; /* the whole record, as the kernel wrote it */
    uint32_t type;                          /* PERF_RECORD_SAMPLE, PERF_RECORD_MMAP2, ... */
    pid_t pid, tid;
    uint64_t time; /* CLOCK_MONOTONIC, in nanoseconds */
    uint64_t lost; /* of PERF_RECORD_LOST */

    const char *event; /* this and the rest are a sample's */
    uint64_t ip, period;
    const uint64_t *chain; /* with the kernel's PERF_CONTEXT_ markers */
    size_t chain_length;
};

/* Returns NULL when the rings are empty. Each CPU's records are in order, and each record is valid
 * until the next call. */
const struct uncork_record *uncork_events_next(struct uncork_events *events);
/* Sleeps until a ring is half full or the time is up. Returns false once all that was measured has
 * ended; the rings may still hold records then. */
bool uncork_events_wait(struct uncork_events *events, int timeout_ms);

/* Recordings, of uncork's or of perf's */

struct uncork_recording;

struct uncork_sample {
    const char *event, *thread;
    const char *region; /* "outer/inner", or NULL */
    pid_t pid, tid;
    int cpu; /* -1 if it was not recorded */
    uint64_t time, period;
    bool is_wait;      /* then `period` is its length in nanoseconds */
    bool is_truncated; /* its outermost callers are missing */
};

struct uncork_frame {
    const char *function, *binary, *file; /* each is NULL if unknown */
    uint64_t address;
    uint32_t line;
    bool is_inlined, in_kernel;
};

struct uncork_recording *uncork_recording_open(const char *path, struct uncork_error *error);
/* In time order; NULL at the end. A sample and its frames are valid until the next call. */
const struct uncork_sample *uncork_recording_next(struct uncork_recording *recording);
/* The current sample's, from the innermost at 0 up to a NULL. */
const struct uncork_frame *uncork_recording_frame(const struct uncork_recording *recording,
                                                  size_t depth);
/* After the last sample: fails if the recording was damaged, and adds to the warnings. */
bool uncork_recording_check(struct uncork_recording *recording, struct uncork_error *error);
/* Lines about lost samples, missing binaries and the like, or "". */
const char *uncork_recording_warnings(struct uncork_recording *recording);
void uncork_recording_close(struct uncork_recording *recording);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
