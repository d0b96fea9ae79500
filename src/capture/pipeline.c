#include "capture/pipeline.h"

#include "base/clock.h"
#include "capture/describe.h"
#include "capture/refiner.h"
#include "perfdata/order.h"
#include "perfdata/own.h"

#include <errno.h>

/* Waking costs more than a round's work, so rounds collect for this long, or up to this size. */
#define NAP_NS (100 * NS_PER_MS)
#define WAKING_SIZE (2 * MIB)
#define QUEUE_LIMIT (256 * MIB)

struct round {
    byte_vec records;
    uint64_t drained_at;
    struct cut *cut;  /* that follows it, or NULL */
    size_t unwritten; /* records, and 1 while it is being read */
};

typedef VEC(struct round *) round_vec;

struct pipeline {
    struct pipeline_options options;
    pthread_t thread;
    struct namer *namer;
    struct refiner refiner;
    struct order order;
    held_vec ready;
    byte_vec scratch;
    bool is_full, has_failed;
    uint64_t flushed_at, cuts;
    struct error error;

    pthread_mutex_t lock; /* for the rest */
    pthread_cond_t has_work;
    round_vec queue;
    size_t queued_size, empty_rounds;
    bool has_cut, finishing;
    struct pipeline_progress progress;
};

static void release(struct round *round)
{
    if (--round->unwritten)
        return;
    vec_free(&round->records);
    free(round);
}

static void pass_names(struct pipeline *pipeline)
{
    struct sink *sink = pipeline->options.sink;
    struct metadata *stored = pipeline->options.stored;
    byte_vec *table = &pipeline->scratch;
    table->count = 0;
    if (pipeline->namer)
        namer_exchange(pipeline->namer, &pipeline->refiner.new_frames, table);
    pipeline->refiner.new_frames.count = 0;
    if (table->count && sink->add_names)
        sink->add_names(sink, packed(table));
    else if (table->count)
        vec_push(
            &stored->name_tables,
            (struct bytes){arena_copy(&stored->arena, table->items, table->count), table->count});
}

static void flush(struct pipeline *pipeline)
{
    struct sink *sink = pipeline->options.sink;
    pass_names(pipeline);
    if (sink->flush && !pipeline->has_failed)
        pipeline->has_failed = !sink->flush(sink, &pipeline->error);
    pipeline->flushed_at = monotonic_ns();
}

static void make_cut(struct pipeline *pipeline, const struct cut *cut)
{
    struct sink *sink = pipeline->options.sink;
    struct refiner *refiner = &pipeline->refiner;
    if (cut->is_last)
        jit_namer_finish(&refiner->jit);
    flush(pipeline);
    if (pipeline->namer)
        namer_catch_up(pipeline->namer);
    flush(pipeline);
    if (cut->is_last && sink->name)
        describe_sample_times(pipeline->options.stored, refiner->first_time, refiner->last_time);
    sink->wants_cut = false;
    if (!pipeline->has_failed)
        pipeline->has_failed = !sink->cut(sink, cut, &pipeline->error);
}

static void write_record(struct pipeline *pipeline, const struct perf_event_header *header)
{
    const struct pipeline_options *options = &pipeline->options;
    struct sink *sink = options->sink;
    byte_vec *refined = &pipeline->scratch;
    struct record record;
    if (pipeline->is_full || pipeline->has_failed || !record_decode(options->live, header, &record))
        return;
    refined->count = 0;
    if (is_own_record(header))
        sink->add(sink, header);
    else
        refiner_add(&pipeline->refiner, &record, refined);
    for (size_t at = 0; at < refined->count; at += header->size) {
        header = (const void *)(refined->items + at);
        sink->add(sink, header);
    }
    if (!options->keeps_ended_threads)
        tasks_forget_ended(&pipeline->refiner.tasks, record.sample.time);
    if (sink->wants_cut)
        make_cut(pipeline, &(struct cut){.reason = "the size is reached"});
    pipeline->is_full = options->size_limit && sink->size >= options->size_limit;
}

static void write_ready(struct pipeline *pipeline)
{
    vec_for_each (held, &pipeline->ready) {
        write_record(pipeline, held->header);
        release(held->owner);
    }
    pipeline->ready.count = 0;
}

static void take_round(struct pipeline *pipeline, struct round *round)
{
    uint64_t latest = 0;
    round->unwritten = 1;
    for (size_t at = 0; at < round->records.count;) {
        const struct perf_event_header *header = (const void *)(round->records.items + at);
        struct record record;
        at += header->size;
        if (record_decode(pipeline->options.live, header, &record) && record.sample.time) {
            order_add(&pipeline->order, (struct held_record){record.sample.time, header, round});
            round->unwritten++;
            latest = MAX(latest, record.sample.time);
        } else {
            write_record(pipeline, header);
        }
    }
    if (latest)
        jit_namer_compare_clocks(&pipeline->refiner.jit, latest, round->drained_at);
    struct cut *cut = round->cut;
    release(round);
    (cut ? order_release_all : order_end_round)(&pipeline->order, &pipeline->ready);
    write_ready(pipeline);
    if (cut)
        make_cut(pipeline, cut);
    pipeline->cuts += cut != NULL;
    free(cut);
}

static struct pipeline_progress measure_progress(const struct pipeline *pipeline)
{
    const struct refiner *refiner = &pipeline->refiner;
    return (struct pipeline_progress){refiner->tally,          pipeline->options.sink->size,
                                      refiner->first_time,     refiner->last_time,
                                      refiner->sampled_period, pipeline->is_full,
                                      pipeline->has_failed,    pipeline->cuts};
}

/* Returns false if these rounds are the last. */
static bool await_rounds(struct pipeline *pipeline, round_vec *rounds)
{
    struct timespec deadline = timespec_from_ns(monotonic_ns() + NAP_NS);
    pthread_mutex_lock(&pipeline->lock);
    pipeline->progress = measure_progress(pipeline);
    if (!pipeline->finishing && !pipeline->has_cut && pipeline->queued_size < WAKING_SIZE)
        pthread_cond_clockwait(&pipeline->has_work, &pipeline->lock, CLOCK_MONOTONIC, &deadline);
    round_vec emptied = *rounds;
    *rounds = pipeline->queue;
    pipeline->queue = emptied;
    pipeline->queue.count = pipeline->queued_size = 0;
    pipeline->has_cut = false;
    bool finishing = pipeline->finishing;
    pthread_mutex_unlock(&pipeline->lock);
    return !finishing;
}

static void *run(void *context)
{
    struct pipeline *pipeline = context;
    round_vec rounds = {0};
    for (bool more = true; more;) {
        more = await_rounds(pipeline, &rounds);
        vec_for_each (round, &rounds) {
            take_round(pipeline, *round);
            /* A backlog must not keep what is done out of the file. */
            if (monotonic_ns() - pipeline->flushed_at > 3 * NAP_NS / 2)
                flush(pipeline);
        }
        if (more)
            flush(pipeline);
    }
    vec_free(&rounds);
    return NULL;
}

static void free_pipeline(struct pipeline *pipeline)
{
    namer_free(pipeline->namer);
    refiner_free(&pipeline->refiner);
    order_free(&pipeline->order);
    vec_free(&pipeline->ready);
    vec_free(&pipeline->scratch);
    vec_free(&pipeline->queue);
    free(pipeline);
}

struct pipeline *pipeline_start(const struct pipeline_options *options, struct error *error)
{
    struct pipeline *pipeline = xmalloc(sizeof *pipeline);
    *pipeline = (struct pipeline){*options, .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .has_work = PTHREAD_COND_INITIALIZER};
    refiner_init(&pipeline->refiner, options->stored, options->held);
    if (options->embeds_names)
        pipeline->namer = namer_start(&pipeline->refiner.binaries.sources);
    if (pipeline->namer || !options->embeds_names)
        errno = pthread_create(&pipeline->thread, NULL, run, pipeline);
    if (!errno)
        return pipeline;
    error_set_errno(error, "cannot start a thread");
    free_pipeline(pipeline);
    return NULL;
}

void pipeline_add_round(struct pipeline *pipeline, byte_vec *records)
{
    pthread_mutex_lock(&pipeline->lock);
    /* One empty round lets the order release all that it holds; more do nothing. */
    pipeline->empty_rounds = records->count ? 0 : pipeline->empty_rounds + 1;
    if (pipeline->empty_rounds <= 1) {
        vec_push(&pipeline->queue,
                 xmemdup(&(struct round){*records, monotonic_ns()}, sizeof(struct round)));
        size_t size = records->count;
        pipeline->queued_size += size;
        /* The next is likely as large, and growing it would copy it over and over. */
        *records = (byte_vec){0};
        vec_reserve(records, MIN(size + size / 4, WAKING_SIZE));
    }
    bool is_due = pipeline->queued_size >= WAKING_SIZE;
    pthread_mutex_unlock(&pipeline->lock);
    if (is_due)
        pthread_cond_signal(&pipeline->has_work);
}

static void queue_cut(struct pipeline *pipeline, const struct cut *cut, bool finishes)
{
    pthread_mutex_lock(&pipeline->lock);
    if (cut)
        vec_push(&pipeline->queue,
                 xmemdup(&(struct round){.cut = xmemdup(cut, sizeof *cut)}, sizeof(struct round)));
    pipeline->has_cut = true;
    pipeline->finishing = finishes;
    pthread_mutex_unlock(&pipeline->lock);
    pthread_cond_signal(&pipeline->has_work);
}

void pipeline_add_cut(struct pipeline *pipeline, const struct cut *cut)
{
    queue_cut(pipeline, cut, false);
}

size_t pipeline_room(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    /* As much again may be in the thread's hands. */
    size_t room = QUEUE_LIMIT / 2 - MIN(pipeline->queued_size, QUEUE_LIMIT / 2);
    pthread_mutex_unlock(&pipeline->lock);
    return room;
}

struct pipeline_progress pipeline_progress(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->lock);
    struct pipeline_progress progress = pipeline->progress;
    pthread_mutex_unlock(&pipeline->lock);
    return progress;
}

bool pipeline_finish(struct pipeline *pipeline, const struct cut *last,
                     struct pipeline_progress *progress, struct error *error)
{
    queue_cut(pipeline, last, true);
    pthread_join(pipeline->thread, NULL);
    *progress = measure_progress(pipeline);
    if (progress->has_failed)
        *error = pipeline->error;
    free_pipeline(pipeline);
    return !progress->has_failed;
}
