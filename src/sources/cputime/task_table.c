#include "sources/cputime/task_table.h"

#include "host/cpu_time.h"

#include <stdio.h>

struct task_change {
    uint32_t type;
    uint64_t time;
    struct task_record ids;
    char name[TASK_NAME_SIZE];
};

static struct counted_process *process_of(struct task_table *table, pid_t pid)
{
    struct counted_process *process = map_get(&table->processes, (uint32_t)pid).pointer;
    if (!process) {
        process = xmalloc(sizeof *process);
        *process = (struct counted_process){.pid = pid, .had_threads = true, .had_children = true};
        map_put_pointer(&table->processes, (uint32_t)pid, process);
    }
    return process;
}

struct counted_task *task_table_get(struct task_table *table, pid_t pid, pid_t tid)
{
    struct counted_task *task = task_table_find(table, tid);
    if (!task) {
        task = xmalloc(sizeof *task);
        *task = (struct counted_task){.tid = tid, .process = process_of(table, pid)};
        task->process->thread_count++;
        task->process->had_threads |= tid != pid;
        map_put_pointer(&table->tasks, (uint32_t)tid, task);
    }
    return task;
}

void task_table_end(struct task_table *table, struct counted_task *task, uint64_t time)
{
    if (task->ended_at)
        return;
    task->ended_at = time;
    task->process->thread_count--;
    vec_push(&table->ended, task);
    struct counted_task *parent = task_table_find(table, task->parent_tid);
    if (parent)
        ++*(parent->process == task->process ? &parent->ended_threads : &parent->ended_processes);
}

void task_table_note(struct task_table *table, const struct record *record)
{
    struct task_change change = {.type = record->header->type, .time = record->sample.time};
    if (change.type == PERF_RECORD_COMM) {
        const struct comm_record *comm = &record->body.comm;
        change.ids = (struct task_record){.pid = comm->pid, .tid = comm->tid};
        snprintf(change.name, sizeof change.name, "%s", comm->name);
    } else {
        change.ids = record->body.task;
    }
    vec_push(&table->changes, change);
}

static void apply_fork(struct task_table *table, struct counted_task *task,
                       const struct task_change *change)
{
    struct counted_process *process = task->process;
    task->parent_tid = change->ids.parent_tid;
    task->parent_pid = change->ids.parent_pid;
    task->born_at = task->open_since = task->read_at = change->time;
    task->has_reading = true;
    if (task->tid == process->pid && !process->has_reading) {
        process->was_born = process->has_reading = true;
        process->had_threads = process->thread_count > 1;
        process->had_children = false;
    }

    struct counted_task *parent = task_table_find(table, task->parent_tid);
    if (!parent)
        return;
    parent->process->had_children |= parent->process != process;
    memcpy(task->first_name, parent->name, sizeof task->name);
    if (!*task->name)
        memcpy(task->name, parent->name, sizeof task->name);
    if (change->time >= parent->spawner_since)
        task->spawner = parent->spawner;
}

static void apply_name(struct counted_task *task, const struct task_change *change)
{
    memcpy(task->name, change->name, sizeof task->name);
    task->renamed_at = task->renamed_at ?: change->time;
}

/* The kernel reports an exit too when it takes the events from a task. */
static bool runs_on(const struct counted_task *task, const struct host *host,
                    struct process_stat *stat)
{
    return task->process->thread_count == 1 && task->tid == task->process->pid &&
           process_read_stat(host, task->tid, stat) && !stat->is_exiting;
}

static void apply_exit(struct task_table *table, struct counted_task *task, uint64_t time,
                       const struct host *host)
{
    struct counted_process *process = task->process;
    struct process_stat stat;
    if (task->ended_at || !runs_on(task, host, &stat)) {
        task_table_end(table, task, time);
        return;
    }
    process->is_detached = process->had_children = true;
    /* The children that it has waited for so far were measured themselves. */
    task->clock_ns = process->own_ns + stat.reaped_ns;
    task->spawner = 0;
}

static int by_time(const void *a, const void *b)
{
    return COMPARE(((const struct task_change *)a)->time, ((const struct task_change *)b)->time);
}

void task_table_apply(struct task_table *table, const struct host *host)
{
    size_t deferred = 0;
    vec_sort(&table->changes, by_time);
    vec_for_each (change, &table->changes) {
        struct counted_task *task = task_table_get(table, change->ids.pid, change->ids.tid);
        /* Its id has passed on, as the first thread's does to another that calls exec. */
        if (task->ended_at && change->time > task->ended_at)
            table->changes.items[deferred++] = *change;
        else if (change->type == PERF_RECORD_FORK)
            apply_fork(table, task, change);
        else if (change->type == PERF_RECORD_EXIT)
            apply_exit(table, task, change->time, host);
        else
            apply_name(task, change);
    }
    table->changes.count = deferred;
}

static void free_task(struct counted_task *task)
{
    vec_free(&task->sample_times);
    run_history_free(&task->history);
    free(task);
}

void task_table_remove_ended(struct task_table *table)
{
    VEC(struct counted_process *) gone = {0};
    vec_for_each (task, &table->ended) {
        struct counted_process *process = (*task)->process;
        if (!process->thread_count && map_get(&table->processes, (uint32_t)process->pid).pointer) {
            map_remove(&table->processes, (uint32_t)process->pid);
            vec_push(&gone, process);
        }
        map_remove(&table->tasks, (uint32_t)(*task)->tid);
        free_task(*task);
    }
    table->ended.count = 0;
    vec_for_each (process, &gone)
        free(*process);
    vec_free(&gone);
}

void task_table_free(struct task_table *table)
{
    map_for_each (entry, &table->tasks)
        free_task(entry->value.pointer);
    map_for_each (entry, &table->processes)
        free(entry->value.pointer);
    map_free(&table->tasks);
    map_free(&table->processes);
    vec_free(&table->changes);
    vec_free(&table->ended);
}
