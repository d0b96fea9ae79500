#include "record/pipeline/pipeline.h"

#include "base/clock.h"
#include "measure/describe.h"
#include "perfdata/extension.h"
#include "perfdata/order.h"
#include "record/drain/priority.h"
#include "record/pipeline/rewriter.h"
#include "record/pipeline/round_queue.h"
#include "record/pipeline/unwinder_pool.h"
#include "sources/waits/estimator.h"

#include <errno.h>

#define NAP_NS (200 * NS_PER_MS)
/* Names that come within this time are written with their samples, and others a nap later. */
#define NAMING_PATIENCE (20 * NS_PER_MS)

struct pipeline {
    struct pipeline_options options;
    pthread_t thread;
    struct symbolizer *symbolizer;
    struct unwinder_pool *pool; /* NULL if this thread is enough */
    struct rewriter rewriter;
    struct wait_estimator estimator;
    struct order order;
    held_vec ready;
    byte_vec scratch;
    bool is_full, has_failed;
    uint64_t written_until; /* on the records' clock */
    uint64_t flushed_at, rotations;
    struct error error;

    struct round_queue queue;
    pthread_mutex_t progress_lock;
    struct pipeline_progress progress;
};

static void store_names(struct pipeline *pipeline, byte_vec *table)
{
    struct sink *sink = pipeline->options.sink;
    struct metadata *stored = pipeline->options.stored;
    if (table->count && sink->add_names)
        sink->add_names(sink, packed(table));
    else if (table->count)
        vec_push(&stored->name_tables,
                 (struct stored_names){
                     .bytes = {.data = arena_copy(&stored->arena, table->items, table->count),
                               .size = table->count},
                     .version = NAMES_VERSION});
    table->count = 0;
}

static void pass_names(struct pipeline *pipeline, uint64_t patience)
{
    struct rewriter *rewriter = &pipeline->rewriter;
    byte_vec *table = &pipeline->scratch;
    table->count = 0;
    if (rewriter->interpreted.names.entries.count)
        name_table_finish(&rewriter->interpreted.names, table);
    store_names(pipeline, table);
    if (pipeline->symbolizer)
        symbolizer_exchange(pipeline->symbolizer, &rewriter->new_frames, patience, table);
    rewriter->new_frames.count = 0;
    store_names(pipeline, table);
}

static void rotate(struct pipeline *pipeline, const struct rotation *rotation);

static void store_warning(struct sink *sink, const char *text)
{
    byte_vec record = {0};
    extension_pack(&record, EXTENSION_WARNING, (struct bytes){(const uint8_t *)text, strlen(text)});
    sink->add(sink, (const void *)record.items);
    vec_free(&record);
}

/* The records stay together in one file. */
static void deliver(struct pipeline *pipeline, struct bytes records)
{
    const struct pipeline_options *options = &pipeline->options;
    struct sink *sink = options->sink;
    if (pipeline->is_full || pipeline->has_failed)
        return;
    for (size_t at = 0; at < records.size;) {
        const struct perf_event_header *header = (const void *)(records.data + at);
        struct record record;
        if (record_decode(options->stored, header, &record))
            tally_record(&pipeline->rewriter.tally, &record, true);
        tally_unsampled(&pipeline->rewriter.tally, extension_content(header, EXTENSION_UNSAMPLED));
        sink->add(sink, header);
        at += header->size;
    }
    if (sink->wants_rotation)
        rotate(pipeline, &(struct rotation){.reason = "the size is reached"});
    pipeline->is_full = options->size_limit && sink->size >= options->size_limit;
    if (pipeline->is_full)
        store_warning(sink, PIPELINE_IS_FULL);
}

static void deliver_estimated(struct pipeline *pipeline)
{
    byte_vec records = wait_estimator_take(&pipeline->estimator);
    for (size_t at = 0, size; at < records.count; at += size) {
        size = ((const struct perf_event_header *)(const void *)(records.items + at))->size;
        deliver(pipeline, (struct bytes){records.items + at, size});
    }
    vec_free(&records);
}

/* These never cause a rotation, so a file has the fate of all blocks up to its end. */
static void deliver_heap_log(struct pipeline *pipeline)
{
    byte_vec *records = &pipeline->options.heap->records;
    for (size_t at = 0; at < records->count && !pipeline->has_failed;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        pipeline->options.sink->add(pipeline->options.sink, header);
        at += header->size;
    }
    records->count = 0;
}

static void flush(struct pipeline *pipeline, uint64_t patience)
{
    struct sink *sink = pipeline->options.sink;
    deliver_estimated(pipeline);
    if (pipeline->options.heap) {
        heap_tracker_flush(pipeline->options.heap);
        deliver_heap_log(pipeline);
    }
    pass_names(pipeline, patience);
    for (const char *text;
         pipeline->symbolizer && (text = symbolizer_next_warning(pipeline->symbolizer));)
        store_warning(sink, text);
    if (sink->flush && !pipeline->has_failed)
        pipeline->has_failed = !sink->flush(sink, &pipeline->error);
    pipeline->flushed_at = monotonic_ns();
}

static void rotate(struct pipeline *pipeline, const struct rotation *rotation)
{
    struct sink *sink = pipeline->options.sink;
    struct rewriter *rewriter = &pipeline->rewriter;
    if (rotation->is_last)
        jit_symbolizer_finish(&rewriter->jit);
    /* The samples are safe even if their names take long. */
    flush(pipeline, 0);
    flush(pipeline, SYMBOLIZER_UNTIL_DONE);
    if (rotation->is_last && sink->name)
        describe_sample_times(pipeline->options.stored, rewriter->tally.first_time,
                              rewriter->tally.last_time);
    sink->wants_rotation = false;
    if (!pipeline->has_failed)
        pipeline->has_failed = !sink->rotate(sink, rotation, &pipeline->error);
}

static void write_record(struct pipeline *pipeline, const struct perf_event_header *header)
{
    const struct pipeline_options *options = &pipeline->options;
    byte_vec *rewritten = &pipeline->scratch;
    struct record record;
    if (pipeline->is_full || pipeline->has_failed || !record_decode(options->live, header, &record))
        return;
    rewritten->count = 0;
    if (is_extension_record(header))
        pack_bytes(rewritten, header, header->size);
    else
        rewriter_add(&pipeline->rewriter, &record, rewritten);
    if (options->estimates_waits)
        wait_estimator_add(&pipeline->estimator, packed(rewritten));
    else
        deliver(pipeline, packed(rewritten));
    pipeline->written_until = MAX(pipeline->written_until, record.sample.time);
    if (!options->keeps_ended_threads)
        tasks_forget_ended(&pipeline->rewriter.unwinder.tasks, record.sample.time);
}

static void write_ready(struct pipeline *pipeline)
{
    if (pipeline->pool)
        unwinder_pool_run(pipeline->pool, &pipeline->ready);
    vec_for_each (held, &pipeline->ready) {
        write_record(pipeline, held->header);
        round_queue_release(&pipeline->queue, held->owner);
    }
    pipeline->ready.count = 0;
}

static void take_round(struct pipeline *pipeline, struct round *round)
{
    uint64_t latest = 0;
    for (size_t at = 0; at < round->records.count;) {
        const struct perf_event_header *header = (const void *)(round->records.items + at);
        struct record record;
        at += header->size;
        if (record_decode(pipeline->options.live, header, &record) && record.sample.time) {
            order_add(
                &pipeline->order,
                (struct held_record){.time = record.sample.time, .header = header, .owner = round});
            latest = MAX(latest, record.sample.time);
        } else {
            vec_push(&pipeline->ready, (struct held_record){.header = header, .owner = round});
        }
        round->users++;
    }
    if (latest)
        jit_symbolizer_compare_clocks(&pipeline->rewriter.jit, latest, round->drained_at);
    struct rotation *rotation = round->rotation;
    if (!round->is_part)
        (rotation ? order_release_all : order_end_round)(&pipeline->order, &pipeline->ready);
    round_queue_release(&pipeline->queue, round);
    write_ready(pipeline);
    if (pipeline->options.outer_stacks)
        outer_stacks_tend(pipeline->options.outer_stacks);
    if (rotation)
        rotate(pipeline, rotation);
    pipeline->rotations += rotation != NULL;
    free(rotation);
}

static struct pipeline_progress measure_progress(const struct pipeline *pipeline)
{
    const struct rewriter *rewriter = &pipeline->rewriter;
    const struct sink *sink = pipeline->options.sink;
    return (struct pipeline_progress){.tally = rewriter->tally,
                                      .size = sink->size,
                                      .is_full = pipeline->is_full,
                                      .failure = pipeline->has_failed ? &pipeline->error : NULL,
                                      .rotations =
                                          pipeline->rotations - sink->unfinished_rotations};
}

static void publish_progress(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->progress_lock);
    pipeline->progress = measure_progress(pipeline);
    pthread_mutex_unlock(&pipeline->progress_lock);
}

static void flush_if_older(struct pipeline *pipeline, uint64_t age, uint64_t patience)
{
    if (monotonic_ns() - pipeline->flushed_at >= age)
        flush(pipeline, patience);
}

static void release_ended(struct pipeline *pipeline, bool is_idle)
{
    const struct jit_symbolizer *clocks = &pipeline->rewriter.jit;
    uint64_t time = pipeline->written_until;
    /* Time passes without records too, but the rings may hold some that are a while old. */
    if (is_idle && clocks->knows_clock && !pipeline->order.waiting.count)
        time = MAX(time, monotonic_ns() - NAP_NS - (uint64_t)clocks->clock_offset);
    if (!pipeline->options.keeps_ended_threads)
        rewriter_release_ended(&pipeline->rewriter, time);
}

static void describe_host_once(struct pipeline *pipeline)
{
    if (!pipeline->options.host)
        return;
    describe_hardware(pipeline->options.stored, pipeline->options.host);
    pipeline->options.host = NULL;
    flush(pipeline, 0);
}

static void *run(void *context)
{
    struct pipeline *pipeline = context;
    round_vec rounds = {0};
    struct error cannot_fail;
    pthread_setname_np(pthread_self(), "uncork-pipeline");
    take_priority(0, &cannot_fail);
    for (bool more = true; more;) {
        publish_progress(pipeline);
        more = round_queue_take(&pipeline->queue, pipeline->flushed_at + NAP_NS, &rounds);
        describe_host_once(pipeline);
        vec_for_each (round, &rounds) {
            take_round(pipeline, *round);
            /* A backlog must not keep what is done out of the file. */
            if (more)
                flush_if_older(pipeline, NAP_NS + NAP_NS / 8, 0);
        }
        release_ended(pipeline, !rounds.count);
        if (pipeline->options.same_cpu)
            same_cpu_tidy(pipeline->options.same_cpu, pipeline->rewriter.tally.last_time);
        if (more)
            flush_if_older(pipeline, NAP_NS, NAMING_PATIENCE);
    }
    vec_free(&rounds);
    return NULL;
}

static void free_pipeline(struct pipeline *pipeline)
{
    symbolizer_free(pipeline->symbolizer);
    unwinder_pool_free(pipeline->pool);
    rewriter_free(&pipeline->rewriter);
    wait_estimator_free(&pipeline->estimator);
    order_free(&pipeline->order);
    vec_free(&pipeline->ready);
    vec_free(&pipeline->scratch);
    round_queue_free(&pipeline->queue);
    free(pipeline);
}

struct pipeline *pipeline_start(const struct pipeline_options *options, struct error *error)
{
    struct pipeline *pipeline = xmalloc(sizeof *pipeline);
    *pipeline = (struct pipeline){.options = *options,
                                  .flushed_at = monotonic_ns(),
                                  .estimator = wait_estimator_of(options->stored),
                                  .queue = ROUND_QUEUE_EMPTY,
                                  .progress_lock = PTHREAD_MUTEX_INITIALIZER};
    rewriter_init(&pipeline->rewriter, options->stored, options->held);
    pipeline->rewriter.sampling = options->sampling;
    pipeline->rewriter.heap = options->heap;
    pipeline->rewriter.unwinder.outer = options->outer_stacks;
    rewriter_use_waits(&pipeline->rewriter, &options->waits);
    rewriter_use_interpreters(&pipeline->rewriter, options->interpreters);
    if (options->unwinding_threads > 1)
        pipeline->pool = unwinder_pool_new(
            &(struct unwinder_pool_options){.live = options->live,
                                            .outer = options->outer_stacks,
                                            .interpreters = options->interpreters,
                                            .stored = options->stored,
                                            .held = options->held,
                                            .keeps_ended_threads = options->keeps_ended_threads},
            options->unwinding_threads);
    const struct binary_sources *sources = &pipeline->rewriter.unwinder.binaries.sources;
    struct sink *sink = options->sink;
    pipeline->rewriter.leaves_names_for_later = sink->take_over_naming;
    if (options->embeds_names && sink->take_over_naming)
        sink->take_over_naming(sink, sources);
    if (options->embeds_names)
        pipeline->symbolizer = symbolizer_start(sources);
    if (pipeline->symbolizer || !options->embeds_names)
        errno = pthread_create(&pipeline->thread, NULL, run, pipeline);
    if (!errno)
        return pipeline;
    error_set_errno(error, "cannot start a thread");
    free_pipeline(pipeline);
    return NULL;
}

void pipeline_wake(struct pipeline *pipeline)
{
    round_queue_rotate(&pipeline->queue, NULL, false);
}

void pipeline_add_part(struct pipeline *pipeline, byte_vec *records)
{
    round_queue_add(&pipeline->queue, records, true);
}

void pipeline_add_round(struct pipeline *pipeline, byte_vec *records)
{
    bool is_urgent = records->count && (outer_stacks_are_urgent(pipeline->options.outer_stacks) ||
                                        interpreters_are_urgent(pipeline->options.interpreters));
    round_queue_add(&pipeline->queue, records, false);
    if (is_urgent)
        pipeline_wake(pipeline);
}

void pipeline_add_rotation(struct pipeline *pipeline, const struct rotation *rotation)
{
    round_queue_rotate(&pipeline->queue, rotation, false);
}

size_t pipeline_room(struct pipeline *pipeline)
{
    return round_queue_room(&pipeline->queue);
}

struct pipeline_progress pipeline_progress(struct pipeline *pipeline)
{
    pthread_mutex_lock(&pipeline->progress_lock);
    struct pipeline_progress progress = pipeline->progress;
    pthread_mutex_unlock(&pipeline->progress_lock);
    return progress;
}

bool pipeline_finish(struct pipeline *pipeline, const struct rotation *last,
                     struct pipeline_progress *progress, struct error *error)
{
    round_queue_rotate(&pipeline->queue, last, true);
    pthread_join(pipeline->thread, NULL);
    *progress = measure_progress(pipeline);
    bool ok = !progress->failure;
    if (!ok)
        *error = pipeline->error;
    progress->failure = NULL;
    free_pipeline(pipeline);
    return ok;
}
