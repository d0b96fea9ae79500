/* The recorded processes, each known by its pid and its start time, since pids are reused.
 *
 * The drainer enters a process as soon as a record tells of it, while procfs still shows it. The
 * pipeline comes later and asks by time; it releases a process once it is past the last sample.
 * Any thread may call these. */
#pragma once

#include "perfdata/framer.h"
#include "record/process/live_process.h"
#include "record/process/roots.h"

#include <pthread.h>

struct process_table {
    pthread_mutex_t lock;
    struct map latest; /* by pid; each leads to those that had the pid before */
    VEC(struct process_entry *) ended;
    struct interner texts;

    /* Closing a namespace can take milliseconds, so that the first lock is not held for it. */
    pthread_mutex_t roots_lock;
    struct roots roots;
};

#define PROCESS_TABLE_EMPTY                                    \
    ((struct process_table){.lock = PTHREAD_MUTEX_INITIALIZER, \
                            .roots_lock = PTHREAD_MUTEX_INITIALIZER})

/* Follows forks, execs and exits, which should come in time order. */
void process_table_apply(struct process_table *table, const struct record *record);
/* Returns true, once, if no record tells of the process's maps, so that the caller must. */
bool process_table_take_undescribed(struct process_table *table, pid_t pid);

/* The process that had the pid at that time on the records' clock. It is inspected the first time,
 * and again after an exec. */
struct live_process process_table_get_at(struct process_table *table, pid_t pid, uint64_t time);
/* The one that has it now. */
struct live_process process_table_get(struct process_table *table, pid_t pid);
/* Tells it from others with that pid, without inspecting it. */
uint64_t process_table_start_time(struct process_table *table, pid_t pid, uint64_t time);
/* Takes over the descriptor. */
void process_table_set_dump(struct process_table *table, pid_t pid, int fd);
/* As roots_hold(), but for as long as the table lasts. */
int process_table_keep_root(struct process_table *table, pid_t pid);

/* Releases the processes that have ended by that time on the records' clock. One whose first thread
 * has exited stays while `has_threads`. `finish` has the last use of each. */
struct process_release {
    uint64_t time;
    bool (*has_threads)(void *context, pid_t pid);
    void (*finish)(void *context, const struct live_process *process);
    void *context;
};

void process_table_release(struct process_table *table, const struct process_release *release);
void process_table_free(struct process_table *table);
