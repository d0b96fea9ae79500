#include "record/sinks/series.h"

static bool open_series(struct sink *sink, struct metadata *stored, struct error *error)
{
    struct series *series = (struct series *)sink;
    series->segments.binaries.sources.metadata = stored;
    series->current = segment_open(&series->segments, NULL, error);
    return series->current && segment_flush(series->current, error);
}

static bool start(struct sink *sink, struct error *error)
{
    return destination_commit(&((struct series *)sink)->current->destination, error);
}

static void add(struct sink *sink, const struct perf_event_header *header)
{
    struct series *series = (struct series *)sink;
    segment_add(series->current, header);
    uint64_t size = writer_size(series->current->writer);
    sink->size = series->segments.total_size + size;
    sink->wants_rotation = series->size_limit &&
                           size >= series->size_limit + series->current->carried_size &&
                           series->current->tally.samples;
}

static bool flush(struct sink *sink, struct error *error)
{
    return segment_flush(((struct series *)sink)->current, error);
}

static bool rotate(struct sink *sink, const struct rotation *rotation, struct error *error)
{
    struct series *series = (struct series *)sink;
    struct segment *finished = series->current;
    if (!rotation->is_last)
        segment_end_heap(finished, finished->processes.heap.time);
    if (!segment_finish(finished, rotation->reason, error))
        return false;
    sink->size = series->segments.total_size;
    if (rotation->is_last)
        return true;
    struct segment *next = segment_open(&series->segments, &finished->processes, error);
    if (!next)
        return false;
    series->current = next;
    segment_free(finished);
    return flush(sink, error) && start(sink, error);
}

static void close_series(struct sink *sink)
{
    struct series *series = (struct series *)sink;
    segment_free(series->current);
    segments_free(&series->segments);
}

struct series series_of(struct segment_options options, uint64_t size_limit)
{
    struct sink sink = {.open = open_series,
                        .start = start,
                        .add = add,
                        .flush = flush,
                        .rotate = rotate,
                        .close = close_series};
    return (struct series){
        .sink = sink, .segments = {.options = options}, .size_limit = size_limit};
}
