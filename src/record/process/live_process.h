/* What must be learnt about a process while it lives: its view of the file system, and where it
 * names the code that it generates. */
#pragma once

#include "base/intern.h"
#include "host/threads.h"

/* The descriptors are the process table's, and stay open until it releases the process. */
struct live_process {
    pid_t pid, inner_pid; /* as seen from here, and by itself */
    /* On the records' clock. The first is 0 if it was running already. The second is 0 until its
     * first thread exits, and then follows the exits of the others. */
    uint64_t start_time, exit_time;
    uid_t uid;           /* or ANY_USER, if it was gone too soon */
    uint64_t start_tick; /* as procfs has it; or 0 */
    int root;            /* its root folder; -1 if it sees what uncork sees */
    int dump;            /* its jitdump file, or -1 */
    const char *folder;  /* where it runs; or "" */
};

/* One of which nothing is known yet. */
struct live_process live_process_of(pid_t pid, uint64_t start_time);
/* Reads all but the descriptors from procfs. Returns false, and changes nothing, if it is gone. */
bool live_process_inspect(struct live_process *process, struct interner *texts);
/* Whether its pid still stands for it. */
bool live_process_lives(const struct live_process *process);

/* Returns -1 also for a file of another user's, or one that is older than the process. */
int live_process_open_map(const struct live_process *process);
