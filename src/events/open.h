/* Opens one event in one place. */
#pragma once

#include "base/output.h"
#include "events/event.h"

#include <sys/types.h>

struct open_options {
    const struct host *host;
    const struct notes *notes;
    struct output *log; /* if not NULL, gets each attr and system call, as perf's -vv shows them */
    /* Threads get a descriptor on each CPU, since an inherited event can have a ring only so;
     * cycles falls back to cpu-clock; and an unsupported event is an error, not left out. */
    bool sampling;
    bool on_exec; /* the threads' next exec enables their events */
    bool paused;  /* only the events that are always on start with the measurement */
};

struct event_place {
    pid_t tid;     /* -1 for any */
    int cpu;       /* -1 for any */
    int group_fd;  /* -1 for none */
    int cgroup_fd; /* -1 for none */
};

static inline struct event_place place_of_thread(pid_t tid)
{
    return (struct event_place){.tid = tid, .cpu = -1, .group_fd = -1, .cgroup_fd = -1};
}

/* The system call, with close-on-exec, which raises the limit on descriptors if it must.
 * On failure these return -1, and leave the cause in errno. */
int attr_open(const struct perf_event_attr *attr, struct event_place place);

/* Until the event is `accepted`, tries each fallback that the kernel's answer calls for. */
int event_open(struct event_list *list, struct event *event, struct event_place place,
               const struct open_options *options);

/* An event that counts nothing and that any user may open, to carry flags or a ring. */
struct perf_event_attr dummy_attr(void);

/* Whether that errno means that this machine cannot count the event, whoever asks. */
bool means_unsupported(const struct event *event, int code);

/* Turns the errno of a failed opening into a cause and a remedy. */
void explain_open_failure(const struct event *event, struct event_place place, int code,
                          const struct host *host, struct error *error);
