#include "record/sinks/flight.h"

#include "base/clock.h"
#include "base/text.h"
#include "host/namespaces.h"
#include "perfdata/unsampled_log.h"
#include "perfdata/wait.h"

#define BLOCK_SIZE (128 * KIB)
#define FLUSH_SIZE MIB
/* A rotation comes some time after its first trigger, and its window starts that much earlier. */
#define SLACK_NS (LONGEST_TRIGGER_DELAY + 500 * NS_PER_MS)
/* Most files have their names by then, and samples wait longer than this anyway. */
#define NAMING_PATIENCE (100 * NS_PER_MS)

struct queue_block {
    struct queue_block *next;
    size_t start, end;
    uint64_t words[BLOCK_SIZE / 8];
};

struct queued {
    uint64_t time;
    struct perf_event_header header; /* and the rest of the record */
};

struct window_times {
    uint64_t start, end;
};

static struct queued *entry_at(struct queue_block *block, size_t at)
{
    return (struct queued *)(block->words + at / 8);
}

static size_t entry_size(const struct perf_event_header *header)
{
    return sizeof(uint64_t) + ALIGN_UP((size_t)header->size, 8);
}

static void enqueue(struct record_queue *queue, uint64_t time,
                    const struct perf_event_header *header)
{
    if (!queue->first || queue->last->end + entry_size(header) > BLOCK_SIZE) {
        struct queue_block *block = xmalloc(sizeof *block);
        block->next = NULL;
        block->start = block->end = 0;
        *(queue->first ? &queue->last->next : &queue->first) = block;
        queue->last = block;
    }
    uint64_t *entry = queue->last->words + queue->last->end / 8;
    *entry = time;
    memcpy(entry + 1, header, header->size);
    queue->last->end += entry_size(header);
    queue->size += entry_size(header);
}

static uint64_t oldest_time(const struct record_queue *queue)
{
    return queue->first ? entry_at(queue->first, queue->first->start)->time : UINT64_MAX;
}

/* What a record says about threads and the heap outlasts it. */
static void expire_oldest(struct flight *flight, struct record_queue *queue)
{
    struct queue_block *block = queue->first;
    const struct perf_event_header *header = &entry_at(block, block->start)->header;
    struct record record;
    if (record_decode(flight->segments.binaries.sources.metadata, header, &record))
        process_snapshot_apply(&flight->before_window, &record);
    queue->size -= entry_size(header);
    block->start += entry_size(header);
    if (block->start == block->end) {
        queue->first = block->next;
        free(block);
    }
}

static struct record_queue *older_queue(struct flight *flight)
{
    return oldest_time(&flight->records) <= oldest_time(&flight->region_logs)
               ? &flight->records
               : &flight->region_logs;
}

static void expire_before(struct flight *flight, uint64_t time)
{
    while (oldest_time(older_queue(flight)) < time)
        expire_oldest(flight, older_queue(flight));
}

static uint64_t window_start(const struct flight *flight, uint64_t end)
{
    return end - MIN(end, flight->options.window_ns);
}

static void add(struct sink *sink, const struct perf_event_header *header)
{
    struct flight *flight = (struct flight *)sink;
    struct record record;
    if (!record_decode(flight->segments.binaries.sources.metadata, header, &record))
        return;
    flight->latest = MAX(flight->latest, record.sample.time);
    uint64_t time = record.event ? flight->latest : record_clock_ns(flight->options.clock);
    enqueue(record.event ? &flight->records : &flight->region_logs, time, header);

    /* A program that stays in the kernel may go without any other records. */
    if (!extension_content(header, EXTENSION_UNSAMPLED).size &&
        !extension_content(header, EXTENSION_HEAP).size)
        time = flight->latest;
    expire_before(flight, window_start(flight, time - MIN(time, SLACK_NS)));
    while (flight->records.size + flight->region_logs.size > flight->options.memory_limit) {
        flight->crowded_out_until = oldest_time(older_queue(flight));
        expire_oldest(flight, older_queue(flight));
    }
}

/* Appends the part of a wait that lies in the window. Returns false for any other record. */
static bool clip_wait(const struct metadata *stored, const struct perf_event_header *header,
                      struct window_times window, byte_vec *out)
{
    struct record record;
    struct sample *wait = &record.sample;
    if (header->type != PERF_RECORD_SAMPLE || !record_decode(stored, header, &record) ||
        !event_is_wait(record.event))
        return false;
    uint64_t begin = MAX(wait_begin(wait), window.start);
    wait->time = MIN(wait->time, window.end);
    wait->period = wait->time - MIN(begin, wait->time);
    if (wait->period)
        sample_encode(&record.event->attr, wait, out);
    return true;
}

static void copy_record(const struct flight *flight, const struct queued *entry, uint64_t until,
                        struct window_times window, struct segment *segment)
{
    const struct perf_event_header *header = &entry->header;
    byte_vec clipped = {0};
    if (!clip_wait(flight->segments.binaries.sources.metadata, header, window, &clipped) &&
        entry->time <= until && !unsampled_log_clip(header, window.start, window.end, &clipped))
        segment_add(segment, header);
    for (size_t at = 0; at < clipped.count; at += header->size) {
        header = (const void *)(clipped.items + at);
        segment_add(segment, header);
    }
    vec_free(&clipped);
}

static bool copy_queue(const struct flight *flight, const struct record_queue *queue,
                       uint64_t until, struct window_times window, struct segment *segment,
                       struct error *error)
{
    for (struct queue_block *block = queue->first; block; block = block->next) {
        for (size_t at = block->start; at < block->end;
             at += entry_size(&entry_at(block, at)->header))
            copy_record(flight, entry_at(block, at), until, window, segment);
        if (writer_backlog(segment->writer) >= FLUSH_SIZE && !segment_flush(segment, error))
            return false;
    }
    return true;
}

static bool finish_files(struct flight *flight, uint64_t patience, struct error *error)
{
    bool ok = segment_queue_advance(&flight->unfinished, patience, error);
    flight->sink.size = flight->segments.total_size;
    flight->sink.unfinished_rotations = flight->unfinished.waiting.count;
    return ok;
}

static bool rotate(struct sink *sink, const struct rotation *rotation, struct error *error)
{
    struct flight *flight = (struct flight *)sink;
    const struct flight_options *options = &flight->options;
    uint64_t start = window_start(flight, rotation->first_trigger);
    expire_before(flight, start);
    if (flight->crowded_out_until > start)
        note(options->warnings, "warning: --flight-memory %s shortened the window to %.2f s",
             format_size(options->memory_limit).text,
             (double)(rotation->last_trigger -
                      MIN(rotation->last_trigger, flight->crowded_out_until)) /
                 NS_PER_S);

    struct window_times window = {.start = MAX(start, flight->crowded_out_until),
                                  .end = rotation->last_trigger};
    flight->before_window.heap.time = window.start;
    struct segment *segment = segment_open(&flight->segments, &flight->before_window, error);
    bool is_copied = segment &&
                     copy_queue(flight, &flight->region_logs, UINT64_MAX, window, segment, error) &&
                     copy_queue(flight, &flight->records, window.end, window, segment, error);
    if (is_copied && !rotation->is_last)
        segment_end_heap(segment, window.end);
    is_copied = is_copied && segment_flush(segment, error);
    if (is_copied)
        segment_queue_add(&flight->unfinished, segment, rotation);
    else
        segment_free(segment);
    bool ok = is_copied || segment_queue_survive_loss(&flight->unfinished, rotation, error);
    return finish_files(flight, rotation->is_last ? SYMBOLIZER_UNTIL_DONE : NAMING_PATIENCE,
                        error) &&
           ok;
}

static bool flush(struct sink *sink, struct error *error)
{
    return finish_files((struct flight *)sink, 0, error);
}

static void take_over_naming(struct sink *sink, const struct binary_sources *sources)
{
    ((struct flight *)sink)->unfinished.sources = sources;
}

static bool open_flight(struct sink *sink, struct metadata *stored, struct error *error)
{
    struct flight *flight = (struct flight *)sink;
    flight->segments.binaries.sources.metadata = stored;
    flight->before_window = process_snapshot_over(&flight->segments.binaries);
    /* A folder that cannot be written should show now, not at the moment that matters. */
    struct segment *trial = segment_open(&flight->segments, NULL, error);
    bool possible = trial;
    segment_free(trial);
    return possible;
}

static void close_flight(struct sink *sink)
{
    struct flight *flight = (struct flight *)sink;
    expire_before(flight, UINT64_MAX);
    segment_queue_free(&flight->unfinished);
    process_snapshot_free(&flight->before_window);
    segments_free(&flight->segments);
}

struct flight flight_of(struct segment_options segment_options, struct flight_options options)
{
    struct sink sink = {.open = open_flight,
                        .add = add,
                        .take_over_naming = take_over_naming,
                        .flush = flush,
                        .rotate = rotate,
                        .close = close_flight};
    return (struct flight){.sink = sink,
                           .segments = {.options = segment_options},
                           .options = options,
                           .unfinished = {.warnings = options.warnings}};
}
