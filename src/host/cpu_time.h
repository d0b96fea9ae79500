/* The CPU time that the scheduler has counted. Any user may read it, of any process. For a thread
 * that is running it lags by up to a tick. These return false if the task is gone. */
#pragma once

#include "host/host.h"

#include <sys/types.h>

bool thread_read_cpu_time(const struct host *host, pid_t tid, uint64_t *ns);
/* Of all its threads, ended ones too. */
bool process_read_cpu_time(pid_t pid, uint64_t *ns);

struct process_stat {
    char name[16];
    pid_t parent;
    bool is_exiting; /* its first thread is */
    /* In whole clock ticks. */
    uint64_t system_ns;
    uint64_t reaped_ns; /* of the children that it has waited for */
};

bool process_read_stat(const struct host *host, pid_t pid, struct process_stat *stat);
