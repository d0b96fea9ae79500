/* What must be learnt about a process while it lives: its view of the file system, and where it
 * names the code that it generates. Any thread may call these. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "host/threads.h"

#include <pthread.h>

struct live_process {
    pid_t pid, inner_pid;         /* as seen from here, and by itself */
    uid_t uid;                    /* or ANY_USER, if it was gone too soon */
    int64_t started;              /* in seconds since 1970; or 0 */
    int root;                     /* -1 if it sees what uncork sees */
    int dump;                     /* its jitdump file, or -1 */
    const char *program, *folder; /* what it runs, and where; or "" */
};

struct process_table {
    pthread_mutex_t lock;
    struct map by_pid;
    VEC(struct process_root) roots;
    struct arena arena;
};

/* A descriptor for the root folder of a container, which stays the set's; or else -1. */
int process_table_root(struct process_table *held, pid_t pid);
/* For one that generates code. Looks at it the first time. */
struct live_process process_table_get(struct process_table *held, pid_t pid);
/* The descriptor must outlast the set's use. */
void process_table_set_dump(struct process_table *held, pid_t pid, int fd);
void process_table_list(struct process_table *held, pid_vec *pids);
void process_table_free(struct process_table *held);

/* Whether its pid still stands for it. */
bool live_process_lives(const struct live_process *process);
/* The caller frees it. */
char *live_process_map_path(const struct live_process *process);
/* Returns -1 also for a file that the process cannot have written. */
int live_process_open_map(const struct live_process *process);
