#include "record/pipeline/unwinder_pool.h"

#include "base/workers.h"
#include "perfdata/wait.h"
#include "record/pipeline/live_unwinder.h"

#include <stdatomic.h>

/* With fewer samples, starting the threads would cost more than it saves. */
#define FEWEST_SAMPLES 256
#define SAMPLES_IN_CLAIM 32

struct worker {
    struct live_unwinder unwinder;
    size_t changes_applied; /* of this batch */
    byte_vec encoded;
    struct arena results;
};

struct unwinder_pool {
    struct unwinder_pool_options options;
    VEC(struct worker) all;

    struct held_record *batch;
    u32_vec samples, changes; /* places in the batch */
    atomic_size_t claimed;    /* of the samples */
};

struct unwinder_pool *unwinder_pool_new(const struct unwinder_pool_options *options, size_t count)
{
    struct unwinder_pool *pool = xcalloc(1, sizeof *pool);
    pool->options = *options;
    vec_extend(&pool->all, count);
    vec_for_each (worker, &pool->all) {
        live_unwinder_init(&worker->unwinder, options->held);
        worker->unwinder.outer = options->outer;
        worker->unwinder.writer.interpreters = options->interpreters;
    }
    return pool;
}

static void apply_changes_before(const struct unwinder_pool *pool, struct worker *worker,
                                 size_t place)
{
    const u32_vec *changes = &pool->changes;
    for (size_t *next = &worker->changes_applied;
         *next < changes->count && changes->items[*next] < place; ++*next) {
        struct record record;
        if (!record_decode(pool->options.live, pool->batch[changes->items[*next]].header, &record))
            continue;
        live_unwinder_apply(&worker->unwinder, &record);
        if (!pool->options.keeps_ended_threads)
            tasks_forget_ended(&worker->unwinder.tasks, record.sample.time);
    }
}

static void unwind_sample(const struct unwinder_pool *pool, struct worker *worker,
                          struct held_record *held)
{
    struct record record;
    if (!record_decode(pool->options.live, held->header, &record) ||
        !sample_can_be_unwound(&record.sample))
        return;
    const struct recorded_event *stored = pool->options.stored->events.items[record.event->index];
    if (!is_stored_unwound(&record.sample, stored) || event_is_wait(stored))
        return;
    live_unwinder_unwind(&worker->unwinder, &record.event->attr, &record.sample);
    worker->encoded.count = 0;
    if (sample_encode(&record.event->attr, &record.sample, &worker->encoded))
        held->header = arena_copy(&worker->results, worker->encoded.items, worker->encoded.count);
}

static void work(void *context, size_t index)
{
    struct unwinder_pool *pool = context;
    struct worker *worker = &pool->all.items[index];
    const u32_vec *samples = &pool->samples;
    arena_free(&worker->results);
    worker->changes_applied = 0;
    for (size_t first;
         (first = atomic_fetch_add(&pool->claimed, SAMPLES_IN_CLAIM)) < samples->count;) {
        for (size_t i = first; i < MIN(first + SAMPLES_IN_CLAIM, samples->count); i++) {
            apply_changes_before(pool, worker, samples->items[i]);
            unwind_sample(pool, worker, &pool->batch[samples->items[i]]);
        }
    }
    apply_changes_before(pool, worker, SIZE_MAX);
}

void unwinder_pool_run(struct unwinder_pool *pool, held_vec *records)
{
    pool->batch = records->items;
    pool->claimed = pool->samples.count = pool->changes.count = 0;
    for (uint32_t i = 0; i < records->count; i++) {
        bool is_sample = records->items[i].header->type == PERF_RECORD_SAMPLE;
        vec_push(is_sample ? &pool->samples : &pool->changes, i);
    }
    if (pool->samples.count < FEWEST_SAMPLES)
        pool->samples.count = 0;
    size_t count = pool->all.count;
    run_in_parallel(pool->samples.count ? count : 1, count, work, pool);
}

void unwinder_pool_free(struct unwinder_pool *pool)
{
    if (!pool)
        return;
    vec_for_each (worker, &pool->all) {
        live_unwinder_free(&worker->unwinder);
        vec_free(&worker->encoded);
        arena_free(&worker->results);
    }
    vec_free(&pool->all);
    vec_free(&pool->samples);
    vec_free(&pool->changes);
    free(pool);
}
