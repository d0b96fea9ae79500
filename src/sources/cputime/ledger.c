#include "sources/cputime/ledger.h"

#include "base/clock.h"
#include "host/cpu_time.h"

#define MOST_SAMPLE_TIMES 8192
/* Samples also cover time that the scheduler does not count, such as a hypervisor's. */
#define OVERDRAFT_LIMIT (250 * (int64_t)NS_PER_MS)
/* The kernel tells user time from its own only at its ticks, and rounds both to 10 ms. */
#define TICK_ERROR (20 * NS_PER_MS)
#define LOSS_MEMORY NS_PER_S
/* Only their ratio matters: roughly what an exit takes once the task's events are closed. */
#define THREAD_EXIT_NS (15 * NS_PER_US)
#define PROCESS_EXIT_NS (150 * NS_PER_US)

static void add_counted(struct ledger *ledger, struct counted_task *task, uint64_t ns)
{
    if (!ledger->is_on)
        return;
    task->balance += (int64_t)ns;
    ledger->surplus -= (int64_t)ns;
    ledger->recent_ns += ns;
}

void ledger_add_sample(struct ledger *ledger, const struct sample *sample, uint64_t ns)
{
    struct counted_task *task = task_table_get(&ledger->table, sample->pid, sample->tid);
    if (!ledger->is_on)
        return;
    task->balance -= (int64_t)ns;
    task->sampled_ns += ns;
    if (task->sample_times.count == MOST_SAMPLE_TIMES) {
        task->open_since = sample->time;
        task->sample_times.count = 0;
    }
    vec_push(&task->sample_times, sample->time);
    task->last_sample_time = MAX(task->last_sample_time, sample->time);
}

static void reopen(struct counted_task *task, uint64_t now)
{
    task->open_since = now;
    task->sample_times.count = 0;
}

void ledger_credit(struct ledger *ledger, struct counted_task *task, uint64_t clock_ns,
                   uint64_t now)
{
    bool is_known = task->has_reading && clock_ns >= task->clock_ns;
    add_counted(ledger, task, is_known ? clock_ns - task->clock_ns : task->sampled_ns);
    if (!ledger->is_on || !is_known || (clock_ns == task->clock_ns && !task->sampled_ns))
        reopen(task, now);
    task->balance = MAX(task->balance, -OVERDRAFT_LIMIT);
    task->has_reading = true;
    task->clock_ns = clock_ns;
    task->read_at = now;
    task->sampled_ns = 0;
}

static uint64_t total_of(const struct counted_process *process)
{
    return process->own_ns + process->reaped_ns;
}

void ledger_credit_process(struct ledger *ledger, struct counted_process *process, uint64_t own_ns,
                           uint64_t reaped_ns)
{
    if (process->has_reading)
        ledger->surplus += (int64_t)(own_ns + reaped_ns - total_of(process));
    process->reaped_unmeasured |= !ledger->is_on && reaped_ns != process->reaped_ns;
    process->has_run = !process->has_reading || own_ns != process->own_ns;
    process->has_reading = true;
    process->own_ns = own_ns;
    process->reaped_ns = reaped_ns;
}

static bool has_lost_lately(const struct ledger *ledger, uint64_t now)
{
    return ledger->lost_at && now < ledger->lost_at + LOSS_MEMORY;
}

/* Samples also go missing in full rings, in throttling, and in the periods that a thread has begun
 * on each CPU. So no more is put down to the kernel than the scheduler saw there. */
static uint64_t kernel_part(const struct ledger *ledger, struct counted_process *process,
                            uint64_t count, uint64_t now)
{
    bool has_lost = has_lost_lately(ledger, now);
    uint64_t wanted = process->kernel_ns + count * ledger->period;
    struct process_stat stat;
    if (!ledger->lacks_kernel || process->is_detached)
        return 0;
    if (has_lost || wanted > process->kernel_allowance) {
        if (!process_read_stat(ledger->host, process->pid, &stat))
            return has_lost ? 0 : count;
        uint64_t system_ns = stat.system_ns - MIN(stat.system_ns, process->first_system_ns);
        process->kernel_allowance = system_ns + (has_lost ? 0 : system_ns / 8 + TICK_ERROR);
    }
    uint64_t allowed = MAX(MIN(wanted, process->kernel_allowance), process->kernel_ns);
    count = (allowed - process->kernel_ns) / ledger->period;
    process->kernel_ns += count * ledger->period;
    return count;
}

static uint64_t periods_due(const struct ledger *ledger, const struct counted_task *task)
{
    int64_t sure = task->balance - (task->ended_at ? 0 : (int64_t)ledger->lead_ns);
    uint64_t count = (uint64_t)MAX(sure, 0) / ledger->period;
    return *task->name && (task->is_logged || count >= UNSAMPLED_LEAST_COUNT) ? count : 0;
}

static void log_task(struct ledger *ledger, struct counted_task *task, uint64_t count, uint64_t end,
                     byte_vec *out)
{
    if (!count)
        return;
    uint64_t in_kernel = kernel_part(ledger, task->process, count, end);
    fill_gaps(&ledger->gaps,
              (struct shortfall){.start = task->open_since ?: end,
                                 .end = end,
                                 .period = ledger->period,
                                 .count = count,
                                 .times = &task->sample_times,
                                 .last_sample = task->last_sample_time,
                                 .runs = fine_sampler_runs(ledger->fine, task, task->open_since)});
    vec_for_each (gap, &ledger->gaps) {
        uint64_t counts[] = {[UNSAMPLED_KERNEL] = MIN(gap->count, in_kernel),
                             [UNSAMPLED_OTHER] = gap->count - MIN(gap->count, in_kernel)};
        in_kernel -= counts[UNSAMPLED_KERNEL];
        for (enum unsampled_cause cause = 0; cause < UNSAMPLED_CAUSES; cause++)
            if (counts[cause])
                unsampled_log_add(&ledger->log,
                                  &(struct unsampled_span){.pid = task->process->pid,
                                                           .tid = task->tid,
                                                           .name = task->name,
                                                           .cause = cause,
                                                           .start = gap->start,
                                                           .end = gap->end,
                                                           .count = counts[cause]},
                                  out);
    }
    task->balance -= (int64_t)(count * ledger->period);
    task->is_logged = true;
    reopen(task, end);
}

/* Where whole periods without a sample go. */
static enum pooled hidden_kind(const struct ledger *ledger, const struct counted_task *task)
{
    return ledger->lacks_kernel && !task->process->is_detached &&
                   !has_lost_lately(ledger, task->ended_at)
               ? POOLED_KERNEL
               : POOLED_OTHER;
}

static struct pool *admit(struct ledger *ledger, const struct counted_task *task, uint64_t end)
{
    uint64_t start = task->process->is_detached ? task->born_at : task->read_at;
    return pools_admit(&ledger->pools, task, MIN(start ?: end, end), end);
}

static struct pool *pool_tail(struct ledger *ledger, struct counted_task *task, uint64_t end,
                              uint64_t length)
{
    struct pool *pool = admit(ledger, task, end);
    struct tail tail = find_tail(&task->history, end, length, &ledger->fine->bursts);
    pools_expose(&ledger->pools, pool, &tail);
    pool->ns[POOLED_TAILS] += (int64_t)length;
    task->balance -= (int64_t)length;
    task->tail_start = MIN(task->tail_start ?: tail.start, tail.start);
    ledger->recent_tails_ns += length;
    return pool;
}

/* Its switches tell exactly for how long it ran. */
static struct pool *close_watched(struct ledger *ledger, struct counted_task *task)
{
    uint64_t ran = run_history_total(&task->history, task->ended_at);
    add_counted(ledger, task, ran - MIN(ran, task->clock_ns));
    uint64_t moves = (uint64_t)__builtin_popcountll(task->history.cpus) - 1;
    uint64_t length = ran < ledger->period ? ran
                                           : MIN((uint64_t)MAX(task->balance, 0),
                                                 ran % ledger->period + moves * ledger->period);
    uint64_t renamed = ran - MIN(ran, run_history_total(&task->history, task->renamed_at));
    if (task->renamed_at && length > renamed) {
        pool_tail(ledger, task, task->renamed_at - 1, length - renamed);
        length = renamed;
    }
    struct pool *pool = pool_tail(ledger, task, task->ended_at, length);
    /* The kernel may hand a running timer to the next task, which then has a sample too many. */
    if (ran < ledger->period && task->balance < 0) {
        pool->ns[POOLED_AWAITED] += task->balance;
        task->balance = 0;
    }
    pool->claims[hidden_kind(ledger, task)] +=
        task->tid == task->process->pid ? PROCESS_EXIT_NS : THREAD_EXIT_NS;
    return pool;
}

/* Since its last reading it has run for as long as its samples say, and perhaps all the time. */
static struct pool *close_unwatched(struct ledger *ledger, struct counted_task *task)
{
    struct pool *pool = admit(ledger, task, task->ended_at);
    bool is_detached = task->process->is_detached;
    uint64_t since = is_detached ? task->born_at : task->read_at;
    uint64_t unseen = since ? task->ended_at - MIN(task->ended_at, since) : 0;
    uint64_t known = is_detached ? task->clock_ns : task->sampled_ns;
    uint64_t claim = unseen - MIN(unseen, known);
    bool is_short = task->born_at && task->ended_at - task->born_at < 2 * ledger->period;
    add_counted(ledger, task, (uint64_t)MAX(-task->balance, 0));
    pool->claims[is_short ? POOLED_TAILS : hidden_kind(ledger, task)] += (double)claim + 1;
    ledger->recent_tails_ns += MIN(claim, ledger->period / 2);

    int64_t tail = MIN(task->balance, (int64_t)ledger->period / 2);
    pool->ns[POOLED_OTHER] += tail;
    task->balance -= tail;
    return pool;
}

void ledger_close(struct ledger *ledger, struct counted_task *task, byte_vec *out)
{
    /* Its parent's count will include all of it. */
    struct counted_process *process = task->process;
    bool has_counted_parent =
        process->was_born || map_get(&ledger->table.processes, (uint32_t)process->parent).pointer;
    if (!process->thread_count && has_counted_parent) {
        ledger->surplus -= (int64_t)total_of(process);
        /* That count is exact, so it brings up what was rounded off the time of a pause. */
        ledger->surplus -= process->reaped_unmeasured ? CHILDREN_ROUNDING_NS : 0;
        process->own_ns = process->reaped_ns = 0;
        debt_add_process(&ledger->debt, process->pid);
    }
    if (!ledger->is_on)
        return;
    struct pool *pool = fine_sampler_has_watched(ledger->fine, task)
                            ? close_watched(ledger, task)
                            : close_unwatched(ledger, task);
    log_task(ledger, task, periods_due(ledger, task), task->ended_at, out);
    pool->ns[hidden_kind(ledger, task)] += task->balance;
    task->balance = 0;
}

static void share_surplus(struct ledger *ledger, enum settlement settlement, uint64_t now)
{
    /* A task that has only just started or ended is in one count, and not yet in another. */
    int64_t sure =
        settlement == SETTLE_DUE ? MIN(ledger->surplus, ledger->earlier_surplus) : ledger->surplus;
    if (ledger->counts_processes && sure >= (int64_t)ledger->period) {
        /* A child's whole life turns up in its parent's count, also what was not measured. */
        uint64_t likely = (uint64_t)(2 * pools_claimed(&ledger->pools));
        bool is_measured = ledger->is_complete || (uint64_t)sure <= likely + TICK_ERROR;
        pools_share(&ledger->pools, is_measured ? (uint64_t)sure : likely, ledger->settled_at, now);
        ledger->surplus -= sure;
    }
    ledger->earlier_surplus = ledger->surplus;
}

/* The kernel's timers pass between threads, so one may lack the samples that another has too many.
 * No more is logged than all lack together. Returns what is left of that, in periods. */
static uint64_t log_tasks(struct ledger *ledger, byte_vec *out)
{
    int64_t balance = pools_balance(&ledger->pools);
    uint64_t due = 0;
    map_for_each (entry, &ledger->table.tasks) {
        const struct counted_task *task = entry->value.pointer;
        balance += task->balance;
        due += periods_due(ledger, task);
    }
    uint64_t lacking = (uint64_t)MAX(balance, 0) / ledger->period;
    uint64_t allowed = MIN(due, lacking);
    uint64_t passed = 0;
    uint64_t logged = 0;
    map_for_each (entry, &ledger->table.tasks) {
        struct counted_task *task = entry->value.pointer;
        if (logged == allowed)
            break;
        passed += periods_due(ledger, task);
        uint64_t count = rounded_share(allowed, passed, due) - logged;
        log_task(ledger, task, count, task->read_at, out);
        logged += count;
    }
    return lacking - logged;
}

static void pool_living_tasks(struct ledger *ledger, uint64_t now)
{
    map_for_each (entry, &ledger->table.tasks) {
        struct counted_task *task = entry->value.pointer;
        if (task->balance)
            pools_admit(&ledger->pools, task, task->open_since ?: now, now)->ns[POOLED_OTHER] +=
                task->balance;
        task->balance = 0;
    }
}

static void log_pools(struct ledger *ledger, byte_vec *out)
{
    uint64_t lacking = (uint64_t)MAX(pools_balance(&ledger->pools), 0) / ledger->period;
    pools_log(&ledger->pools, lacking, &ledger->log, out);
}

void ledger_settle(struct ledger *ledger, enum settlement settlement, uint64_t now, byte_vec *out)
{
    ledger->surplus +=
        debt_write_off(&ledger->debt, -ledger->surplus, &ledger->table, ledger->host);
    share_surplus(ledger, settlement, now);
    pools_expire(&ledger->pools, now, settlement != SETTLE_DUE);
    pools_log(&ledger->pools, log_tasks(ledger, out), &ledger->log, out);
    if (settlement == SETTLE_LAST) {
        pool_living_tasks(ledger, now);
        log_pools(ledger, out);
        pools_dissolve(&ledger->pools);
        log_pools(ledger, out);
    }
    ledger->settled_at = now;
}

void ledger_free(struct ledger *ledger)
{
    task_table_free(&ledger->table);
    pools_free(&ledger->pools);
    unsampled_log_writer_free(&ledger->log);
    vec_free(&ledger->gaps);
    debt_free(&ledger->debt);
}
