/* Running processes and their threads, as procfs shows them. Any may end at any moment. */
#pragma once

#include "host/host.h"

#include <sys/types.h>

typedef VEC(pid_t) pid_vec;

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

/* The value of a "Name:\tvalue" line in the text of a status file, up to the text's end; or "". */
const char *status_field(const char *status, const char *name);
