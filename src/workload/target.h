/* What is measured: a corked command, running threads, or whole CPUs. */
#pragma once

#include "events/descriptors.h"
#include "workload/left_out.h"

/* As the user gave it. A zeroed one means the command, or every CPU if there is no command. */
struct target_options {
    pid_vec pids;
    pid_vec tids;
    bool has_uid;
    uid_t uid;
    bool all_cpus;
    cpu_set cpus;
    VEC(char *) cgroups; /* one for all events, or one for each, where "" is none */
    bool no_inherit;
    bool descendants; /* of `pids`, also those that run already */
};

void target_options_free(struct target_options *options);

enum target_kind { TARGET_COMMAND, TARGET_PROCESSES, TARGET_THREADS, TARGET_USER, TARGET_CPUS };

enum target_kind target_kind_of(const struct target_options *options, bool has_command);

/* Sets each event's `inherit`, `cpu_wide` and `cgroup`, and refuses options that contradict. */
bool target_prepare_events(const struct target_options *options, enum target_kind kind,
                           struct event_list *events, const struct host *host, struct error *error);

/* Tells when running processes or threads have ended. */
struct lifeline {
    int fd;     /* polls as readable or hung up from then on */
    void *page; /* mapped, if `fd` is an event */
};

struct target {
    enum target_kind kind;
    pid_vec pids;       /* the processes that were attached to, or that hold the threads */
    size_t named_count; /* the first so many of those; the others are their descendants */
    VEC(struct lifeline) lifelines;
    struct left_out left_out;
};

/* Opens the events, switched off. `command` is the corked command's pid, if that is the target. */
bool target_open(struct target *target, const struct target_options *options, enum target_kind kind,
                 pid_t command, struct descriptors *set, struct error *error);
/* Forgets a lifeline that has ended; the last one takes its place. */
void target_drop_lifeline(struct target *target, size_t index);
void target_close(struct target *target);
