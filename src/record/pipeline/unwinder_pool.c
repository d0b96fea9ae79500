#include "record/pipeline/unwinder_pool.h"

#include "base/workers.h"
#include "perfdata/wait.h"
#include "record/pipeline/live_unwinder.h"

#include <stdatomic.h>

/* With fewer samples, starting the threads would cost more than it saves. */
#define FEWEST_SAMPLES 256
#define SAMPLES_IN_CLAIM 32

struct unwinder {
    struct follower follower;
    size_t changes_applied; /* of this batch */
    byte_vec encoded;
    struct arena results;
};

struct unwinders {
    struct unwinders_options options;
    VEC(struct unwinder) all;

    struct held_record *batch;
    u32_vec samples, changes; /* places in the batch */
    atomic_size_t claimed;    /* of the samples */
};

struct unwinders *unwinders_new(const struct unwinders_options *options, size_t count)
{
    struct unwinders *unwinders = xcalloc(1, sizeof *unwinders);
    unwinders->options = *options;
    vec_extend(&unwinders->all, count);
    vec_for_each (unwinder, &unwinders->all)
        follower_init(&unwinder->follower, options->held);
    return unwinders;
}

static void apply_changes_before(const struct unwinders *unwinders, struct unwinder *unwinder,
                                 size_t place)
{
    const u32_vec *changes = &unwinders->changes;
    for (size_t *next = &unwinder->changes_applied;
         *next < changes->count && changes->items[*next] < place; ++*next) {
        struct record record;
        if (!record_decode(unwinders->options.live, unwinders->batch[changes->items[*next]].header,
                           &record))
            continue;
        follower_apply(&unwinder->follower, &record);
        if (!unwinders->options.keeps_ended_threads)
            tasks_forget_ended(&unwinder->follower.tasks, record.sample.time);
    }
}

static void unwind_sample(const struct unwinders *unwinders, struct unwinder *unwinder,
                          struct held_record *held)
{
    struct record record;
    if (!record_decode(unwinders->options.live, held->header, &record))
        return;
    const struct recorded_event *stored =
        unwinders->options.stored->events.items[record.event->index];
    if (!is_stored_unwound(&record.sample, stored) || event_is_wait(stored))
        return;
    follower_unwind(&unwinder->follower, &record.event->attr, &record.sample);
    unwinder->encoded.count = 0;
    if (sample_encode(&record.event->attr, &record.sample, &unwinder->encoded))
        held->header =
            arena_copy(&unwinder->results, unwinder->encoded.items, unwinder->encoded.count);
}

static void work(void *context, size_t index)
{
    struct unwinders *unwinders = context;
    struct unwinder *unwinder = &unwinders->all.items[index];
    const u32_vec *samples = &unwinders->samples;
    arena_free(&unwinder->results);
    unwinder->changes_applied = 0;
    for (size_t first;
         (first = atomic_fetch_add(&unwinders->claimed, SAMPLES_IN_CLAIM)) < samples->count;) {
        for (size_t i = first; i < MIN(first + SAMPLES_IN_CLAIM, samples->count); i++) {
            apply_changes_before(unwinders, unwinder, samples->items[i]);
            unwind_sample(unwinders, unwinder, &unwinders->batch[samples->items[i]]);
        }
    }
    apply_changes_before(unwinders, unwinder, SIZE_MAX);
}

void unwinders_run(struct unwinders *unwinders, held_vec *records)
{
    unwinders->batch = records->items;
    unwinders->claimed = unwinders->samples.count = unwinders->changes.count = 0;
    for (uint32_t i = 0; i < records->count; i++) {
        bool is_sample = records->items[i].header->type == PERF_RECORD_SAMPLE;
        vec_push(is_sample ? &unwinders->samples : &unwinders->changes, i);
    }
    if (unwinders->samples.count < FEWEST_SAMPLES)
        unwinders->samples.count = 0;
    size_t count = unwinders->all.count;
    run_in_parallel(unwinders->samples.count ? count : 1, count, work, unwinders);
}

void unwinders_free(struct unwinders *unwinders)
{
    if (!unwinders)
        return;
    vec_for_each (unwinder, &unwinders->all) {
        follower_free(&unwinder->follower);
        vec_free(&unwinder->encoded);
        arena_free(&unwinder->results);
    }
    vec_free(&unwinders->all);
    vec_free(&unwinders->samples);
    vec_free(&unwinders->changes);
    free(unwinders);
}
