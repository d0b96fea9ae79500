/* The threads and processes that are being measured, as the drained records tell of them. */
#pragma once

#include "host/threads.h"
#include "perfdata/framer.h"
#include "sources/cputime/tails.h"

#define TASK_NAME_SIZE 16

struct counted_process {
    pid_t pid;
    pid_t parent; /* as procfs last told it; or 0 */
    size_t thread_count;
    bool was_born;          /* during the measurement, so that its clocks started at 0 */
    bool had_threads;       /* more than one */
    bool had_children;      /* or may have */
    bool reaped_unmeasured; /* children that ended during a pause */
    bool is_detached;       /* it runs on, but its exec of a set-id file has closed its events */
    bool has_run;           /* between its last two readings */
    bool has_reading;       /* of the next two */
    uint64_t own_ns;        /* of its threads, ended ones too */
    uint64_t reaped_ns;     /* of the children that it has waited for */

    uint64_t first_system_ns;
    uint64_t kernel_allowance, kernel_ns; /* what may be, and has been, logged as [kernel] */
};

struct counted_task {
    pid_t tid, parent_tid, parent_pid;
    struct counted_process *process;
    char name[TASK_NAME_SIZE];
    char first_name[TASK_NAME_SIZE];        /* its parent's, until `renamed_at` */
    uint64_t born_at, renamed_at, ended_at; /* 0 if unknown */

    bool has_reading;
    bool is_missing; /* its clock could not be read */
    uint64_t clock_ns, read_at;
    uint64_t sampled_ns;  /* since that reading */
    int64_t balance;      /* counted, less sampled and logged */
    bool is_logged;       /* it has had a span */
    uint64_t open_since;  /* when the balance began to build up */
    u64_vec sample_times; /* since then */
    uint64_t last_sample_time;

    uint64_t spawner; /* the number of the one whose events it has, or has inherited; or 0 */
    uint64_t spawner_since;
    unsigned ended_threads, ended_processes; /* that it has started */
    struct run_history history;
    uint64_t tail_start; /* once it has ended; 0 if unknown */
};

struct task_change;

/* A zeroed one is empty. */
struct task_table {
    struct map tasks, processes;
    VEC(struct task_change) changes;
    VEC(struct counted_task *) ended; /* until task_table_remove_ended() */
};

static inline struct counted_task *task_table_find(const struct task_table *table, pid_t tid)
{
    return map_get(&table->tasks, (uint32_t)tid).pointer;
}

static inline const char *task_name_at(const struct counted_task *task, uint64_t time)
{
    return time < task->renamed_at && *task->first_name ? task->first_name : task->name;
}

/* Makes up a task that no record has introduced yet. */
struct counted_task *task_table_get(struct task_table *table, pid_t pid, pid_t tid);
void task_table_end(struct task_table *table, struct counted_task *task, uint64_t time);

/* The first takes FORK, COMM and EXIT records in any order, and the second applies them in time. */
void task_table_note(struct task_table *table, const struct record *record);
void task_table_apply(struct task_table *table, const struct host *host);

void task_table_remove_ended(struct task_table *table);
void task_table_free(struct task_table *table);
