/* What must be learnt about a process while it lives: its view of the file system, and where it
 * names the code that it generates. Any thread may call these. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "host/threads.h"

#include <pthread.h>

struct held_process {
    pid_t pid, inner_pid;         /* as seen from here, and by itself */
    uid_t uid;                    /* or ANY_USER, if it was gone too soon */
    int64_t started;              /* in seconds since 1970; or 0 */
    int root;                     /* -1 if it sees what uncork sees */
    int dump;                     /* its jitdump file, or -1 */
    const char *program, *folder; /* what it runs, and where; or "" */
};

struct held_processes {
    pthread_mutex_t lock;
    struct map by_pid;
    VEC(struct held_root) roots;
    struct arena arena;
};

/* A descriptor for the root folder of a container, which stays the set's; or else -1. */
int held_processes_root(struct held_processes *held, pid_t pid);
/* For one that generates code. Looks at it the first time. */
struct held_process held_processes_get(struct held_processes *held, pid_t pid);
/* The descriptor must outlast the set's use. */
void held_processes_set_dump(struct held_processes *held, pid_t pid, int fd);
void held_processes_list(struct held_processes *held, pid_vec *pids);
void held_processes_free(struct held_processes *held);

/* Whether its pid still stands for it. */
bool held_process_lives(const struct held_process *process);
/* The caller frees it. */
char *held_process_map_path(const struct held_process *process);
/* Returns -1 also for a file that the process cannot have written. */
int held_process_open_map(const struct held_process *process);
