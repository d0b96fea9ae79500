#include "sources/cputime/debt.h"

#include "host/cpu_time.h"

#include <unistd.h>

#define MOST_ZOMBIES 64
/* A parent may wait for its child just after it was read, and then be waited for itself. */
#define ROUNDS 4

void debt_add_process(struct debt *debt, pid_t pid)
{
    vec_push(&debt->ended, pid);
}

/* The command's parent is this process. */
static bool may_turn_up(pid_t pid, const struct task_table *table, const struct host *host)
{
    struct process_stat stat;
    return process_read_stat(host, pid, &stat) &&
           (stat.parent == getpid() || map_get(&table->processes, (uint32_t)stat.parent).pointer);
}

static void keep_zombies(pid_vec *pids, const struct task_table *table, const struct host *host)
{
    size_t kept = 0;
    vec_for_each (pid, pids)
        if (kept < MOST_ZOMBIES && may_turn_up(*pid, table, host))
            pids->items[kept++] = *pid;
    pids->count = kept;
}

static int64_t rounding_of(const struct task_table *table)
{
    int64_t parents = 0;
    map_for_each (entry, &table->processes)
        parents += ((const struct counted_process *)entry->value.pointer)->had_children;
    return parents * CHILDREN_ROUNDING_NS;
}

int64_t debt_write_off(struct debt *debt, int64_t owed, const struct task_table *table,
                       const struct host *host)
{
    int64_t excess = owed - rounding_of(table);
    if (excess <= 0)
        debt->ended.count = 0;
    keep_zombies(&debt->ended, table, host);
    if (excess <= 0 || debt->ended.count) {
        debt->rounds = 0;
        return 0;
    }
    debt->least = debt->rounds ? MIN(debt->least, excess) : excess;
    debt->rounds = (debt->rounds + 1) % ROUNDS;
    return debt->rounds ? 0 : debt->least;
}

void debt_free(struct debt *debt)
{
    vec_free(&debt->ended);
}
