/* Running processes and their threads, as procfs shows them. Any may end at any moment. */
#pragma once

#include "host/host.h"

#include <sys/types.h>

typedef VEC(pid_t) pid_vec;

#define ANY_USER ((uid_t)-1)

/* These append. A process that is gone has no threads. */
void threads_of_process(const struct host *host, pid_t pid, pid_vec *tids);
void processes_of_user(const struct host *host, uid_t uid, pid_vec *pids);

struct thread_status {
    char name[64];
    char state; /* as ps shows it: R, S, D, T, Z… */
    pid_t pid;  /* of its process */
    uid_t uid;  /* the real one */
    uint64_t context_switches;
};

/* These return false if the thread is gone. */
bool thread_read_status(const struct host *host, pid_t tid, struct thread_status *status);

struct thread_activity {
    bool at_rest;    /* asleep, stopped or dead, and so not in the middle of any work */
    bool has_run;    /* has been on a CPU */
    uint64_t cpu_ns; /* may lag by a scheduler tick */
};

bool thread_read_activity(const struct host *host, pid_t tid, struct thread_activity *activity);

struct thread_place {
    int cpu; /* that it runs on, waits for, or last ran on */
    bool is_runnable;
};

bool thread_read_place(const struct host *host, pid_t tid, struct thread_place *place);

struct cpu_times {
    uint64_t user_ns, system_ns;
};

/* These add to `times`, in whole clock ticks. A process's include the children it has waited for.
 */
bool add_process_times(const struct host *host, pid_t pid, struct cpu_times *times);
bool add_thread_times(const struct host *host, pid_t tid, struct cpu_times *times);
/* Of one CPU, or of all for -1. */
bool add_cpu_times(const struct host *host, int cpu, struct cpu_times *times);

/* The value of a "Name:\tvalue" line in the text of a status file, up to the text's end; or "". */
const char *status_field(const char *status, const char *name);
/* The last number of such a line is the id in the innermost namespace, or the user for files. */
long status_last_number(const char *status, const char *name, long fallback);
