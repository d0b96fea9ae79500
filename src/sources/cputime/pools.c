#include "sources/cputime/pools.h"

#include "base/clock.h"
#include "base/text.h"

#define MOST_POOLS 64
#define IDLE_LIMIT (2 * NS_PER_S)
#define PATIENCE NS_PER_S
#define SMALL_BACKLOG 4 /* periods */
/* The first is some 25 fine samples. Past the second, older ones count for less. */
#define ENOUGH_EXPOSURE (2 * NS_PER_MS)
#define AMPLE_EXPOSURE (100 * NS_PER_MS)

struct pool *pools_find(struct pools *pools, const char *name)
{
    vec_for_each (pool, &pools->named)
        if (text_equal(pool->name, name))
            return pool;
    return NULL;
}

static int64_t awaited(const struct pool *pool)
{
    return pool->ns[POOLED_TAILS] + pool->ns[POOLED_AWAITED];
}

/* Before more is added to it. */
static void extend(struct pool *pool, uint64_t period, uint64_t start, uint64_t end)
{
    int64_t pending[] = {[UNSAMPLED_KERNEL] = pool->ns[POOLED_KERNEL] + pool->ns[POOLED_TAILS],
                         [UNSAMPLED_OTHER] = pool->ns[POOLED_OTHER] + awaited(pool)};
    for (size_t cause = 0; cause < UNSAMPLED_CAUSES; cause++)
        if (pending[cause] < (int64_t)period || start < pool->since[cause])
            pool->since[cause] = start;
    pool->until = MAX(pool->until, end);
}

static void dissolve(struct pools *pools, struct pool *pool)
{
    extend(&pools->command, pools->period, pool->since[UNSAMPLED_OTHER], pool->until);
    for (size_t kind = 0; kind < POOLED_KINDS; kind++)
        pools->command.ns[kind] += pool->ns[kind];
    *pool = pools->named.items[--pools->named.count];
}

static int64_t balance_of(const struct pool *pool)
{
    return pool->ns[POOLED_KERNEL] + pool->ns[POOLED_OTHER] + awaited(pool);
}

static void make_room(struct pools *pools)
{
    struct pool *least = pools->named.items;
    vec_for_each (pool, &pools->named)
        least = balance_of(pool) < balance_of(least) ? pool : least;
    dissolve(pools, least);
}

struct pool *pools_admit(struct pools *pools, const struct counted_task *task, uint64_t start,
                         uint64_t end)
{
    const char *name = task_name_at(task, end);
    struct pool *pool = pools_find(pools, name);
    if (!*name) {
        pool = &pools->command;
    } else if (!pool) {
        if (pools->named.count == MOST_POOLS)
            make_room(pools);
        vec_push(&pools->named, (struct pool){.pid = task->process->pid, .tid = task->tid});
        pool = &vec_last(&pools->named);
        memcpy(pool->name, name, sizeof pool->name);
    } else {
        /* Threads go under their process, and processes under the one that started them. */
        pool->pid = task->parent_pid ?: task->process->pid;
        pool->tid = UNSAMPLED_MANY_THREADS;
    }
    extend(pool, pools->period, start, end);
    return pool;
}

static void add_exposure(struct exposure *exposure, const struct tail *tail)
{
    if (exposure->exposed_ns > AMPLE_EXPOSURE)
        *exposure = (struct exposure){exposure->exposed_ns / 2, exposure->hit_ns / 2};
    exposure->exposed_ns += tail->exposed_ns;
    exposure->hit_ns += tail->hit_ns;
}

void pools_expose(struct pools *pools, struct pool *pool, const struct tail *tail)
{
    add_exposure(&pool->exposure, tail);
    add_exposure(&pools->exposure, tail);
}

double pools_claimed(const struct pools *pools)
{
    double claimed = 0;
    vec_for_each (pool, &pools->named)
        for (size_t kind = 0; kind < POOLED_KINDS; kind++)
            claimed += pool->claims[kind];
    return claimed;
}

void pools_share(struct pools *pools, uint64_t ns, uint64_t start, uint64_t end)
{
    double claimed = pools_claimed(pools);
    if (claimed < 1) {
        extend(&pools->command, pools->period, start, end);
        pools->command.ns[POOLED_OTHER] += (int64_t)ns;
        return;
    }
    /* A parent's count comes in steps of 10 ms, so a claim is never quite used up. */
    double left = MAX(1 - (double)ns / claimed, 0.25);
    vec_for_each (pool, &pools->named) {
        for (size_t kind = 0; kind < POOLED_KINDS; kind++) {
            pool->ns[kind] += (int64_t)((double)ns * pool->claims[kind] / claimed);
            pool->claims[kind] *= left;
        }
    }
}

/* Where the timer fired in the kernel, the bursts have no samples. */
static void split_tails(const struct pools *pools, struct pool *pool)
{
    const struct exposure *seen =
        pool->exposure.exposed_ns >= ENOUGH_EXPOSURE ? &pool->exposure : &pools->exposure;
    int64_t tails = pool->ns[POOLED_TAILS];
    if (pools->lacks_kernel && seen->exposed_ns < ENOUGH_EXPOSURE)
        return;
    double share = pools->lacks_kernel ? (double)seen->hit_ns / (double)seen->exposed_ns : 1;
    int64_t samplable = (int64_t)((double)tails * MIN(share, 1));
    pool->ns[POOLED_AWAITED] += samplable;
    pool->ns[POOLED_KERNEL] += tails - samplable;
    pool->ns[POOLED_TAILS] = 0;
}

static bool take_sample(const struct pools *pools, struct pool *pool)
{
    split_tails(pools, pool);
    bool is_awaited = pool->ns[POOLED_AWAITED] >= (int64_t)pools->period;
    pool->ns[POOLED_AWAITED] -= is_awaited ? (int64_t)pools->period : 0;
    return is_awaited;
}

bool pools_take_sample(struct pools *pools, const char *name)
{
    struct pool *pool = pools_find(pools, name);
    return (pool && take_sample(pools, pool)) || take_sample(pools, &pools->command);
}

int64_t pools_balance(const struct pools *pools)
{
    int64_t balance = balance_of(&pools->command);
    vec_for_each (pool, &pools->named)
        balance += balance_of(pool);
    return balance;
}

static void expire(const struct pools *pools, struct pool *pool, uint64_t now, bool at_once)
{
    split_tails(pools, pool);
    bool is_behind = awaited(pool) >= SMALL_BACKLOG * (int64_t)pools->period;
    pool->behind_since = is_behind ? pool->behind_since ?: now : 0;
    if (at_once || (is_behind && now - pool->behind_since > PATIENCE)) {
        pool->ns[POOLED_OTHER] += awaited(pool);
        pool->ns[POOLED_TAILS] = pool->ns[POOLED_AWAITED] = 0;
    }
}

void pools_expire(struct pools *pools, uint64_t now, bool all)
{
    for (size_t i = pools->named.count; i--;) {
        struct pool *pool = &pools->named.items[i];
        bool is_idle = now > pool->until + IDLE_LIMIT;
        expire(pools, pool, now, all || is_idle);
        if (is_idle && balance_of(pool) < SMALL_BACKLOG * (int64_t)pools->period)
            dissolve(pools, pool);
    }
    expire(pools, &pools->command, now, all);
}

static uint64_t log_pool(struct pool *pool, uint64_t most, struct unsampled_log_writer *log,
                         byte_vec *out)
{
    uint64_t logged = 0;
    for (enum unsampled_cause cause = 0; cause < UNSAMPLED_CAUSES; cause++) {
        uint64_t count = MIN((uint64_t)MAX(pool->ns[cause], 0) / log->period, most - logged);
        if (count < UNSAMPLED_LEAST_COUNT)
            continue;
        unsampled_log_add(log,
                          &(struct unsampled_span){.pid = pool->pid,
                                                   .tid = pool->tid,
                                                   .name = pool->name,
                                                   .cause = cause,
                                                   .start = MIN(pool->since[cause], pool->until),
                                                   .end = pool->until,
                                                   .count = count},
                          out);
        pool->ns[cause] -= (int64_t)(count * log->period);
        logged += count;
    }
    return logged;
}

void pools_log(struct pools *pools, uint64_t most, struct unsampled_log_writer *log, byte_vec *out)
{
    uint64_t logged = log_pool(&pools->command, most, log, out);
    vec_for_each (pool, &pools->named)
        logged += log_pool(pool, most - logged, log, out);
}

void pools_dissolve(struct pools *pools)
{
    while (pools->named.count)
        dissolve(pools, &vec_last(&pools->named));
}

void pools_free(struct pools *pools)
{
    vec_free(&pools->named);
}
