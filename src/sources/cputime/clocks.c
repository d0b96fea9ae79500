#include "sources/cputime/clocks.h"

#include "base/clock.h"
#include "host/cpu_time.h"

#define STEP_NS NS_PER_MS
/* Sweeps take this part of one CPU at most. */
#define TIME_SHARE 500
#define LEAST_INTERVAL (8 * NS_PER_MS)

/* An exit is normally reported by the next sweep, unless its record was lost. */
static void miss(struct ledger *ledger, struct counted_task *task, uint64_t now)
{
    if (task->is_missing || task->process->is_detached)
        task_table_end(&ledger->table, task, now);
    task->is_missing = true;
}

/* No record tells of it any more, nor of its threads and children. */
static void read_detached(struct ledger *ledger, struct counted_process *process,
                          const struct process_stat *stat, uint64_t now)
{
    struct counted_task *task = task_table_find(&ledger->table, process->pid);
    if (!task)
        return;
    if (stat) {
        memcpy(task->name, stat->name, sizeof task->name);
        ledger_credit(ledger, task, process->own_ns + process->reaped_ns, now);
    }
    if (!stat || stat->is_exiting)
        miss(ledger, task, now);
}

static void read_process(struct ledger *ledger, struct counted_process *process, uint64_t now)
{
    struct process_stat stat = {0};
    uint64_t own_ns;
    bool is_there =
        process->thread_count &&
        (!process->had_children || process_read_stat(ledger->host, process->pid, &stat)) &&
        process_read_cpu_time(process->pid, &own_ns);
    process->has_run = true;
    if (is_there && !process->has_reading)
        process->first_system_ns = stat.system_ns;
    process->parent = stat.parent ?: process->parent;
    if (is_there)
        ledger_credit_process(ledger, process, own_ns, stat.reaped_ns);
    if (process->is_detached)
        read_detached(ledger, process, is_there ? &stat : NULL, now);
    /* Its threads are then looked for one by one. */
    process->had_threads |= !is_there;
}

void sweep_begin(struct sweep *sweep, struct ledger *ledger, uint64_t now)
{
    uint64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sweep->is_under_way = true;
    sweep->unread.count = 0;
    map_for_each (entry, &ledger->table.processes)
        read_process(ledger, entry->value.pointer, now);
    map_for_each (entry, &ledger->table.tasks) {
        struct counted_task *task = entry->value.pointer;
        const struct counted_process *process = task->process;
        if (task->ended_at || process->is_detached)
            continue;
        if (!process->had_threads && ledger->counts_processes)
            ledger_credit(ledger, task, process->own_ns, now);
        else if (!process->has_run && task->has_reading && !task->is_missing)
            ledger_credit(ledger, task, task->clock_ns, now);
        else
            vec_push(&sweep->unread, task->tid);
    }
    sweep->cost = clock_ns(CLOCK_THREAD_CPUTIME_ID) - spent;
}

bool sweep_step(struct sweep *sweep, struct ledger *ledger, uint64_t now)
{
    uint64_t start = monotonic_ns();
    uint64_t spent = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    while (sweep->unread.count && monotonic_ns() - start < STEP_NS) {
        struct counted_task *task =
            task_table_find(&ledger->table, sweep->unread.items[--sweep->unread.count]);
        uint64_t ns;
        if (!task || task->ended_at)
            continue;
        if (thread_read_cpu_time(ledger->host, task->tid, &ns))
            ledger_credit(ledger, task, ns, now);
        else
            miss(ledger, task, now);
    }
    sweep->cost += clock_ns(CLOCK_THREAD_CPUTIME_ID) - spent;
    sweep->is_under_way = sweep->unread.count;
    sweep->due_at = start + MAX(sweep->cost * TIME_SHARE, LEAST_INTERVAL);
    return !sweep->is_under_way;
}

void sweep_free(struct sweep *sweep)
{
    vec_free(&sweep->unread);
}
