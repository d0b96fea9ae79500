#include "record/sinks/series.h"

static bool open_series(struct sink *sink, struct metadata *stored, struct error *error)
{
    struct series *series = (struct series *)sink;
    series->clips.binaries.sources.metadata = stored;
    series->current = clip_open(&series->clips, NULL, error);
    return series->current && clip_flush(series->current, error);
}

static bool start(struct sink *sink, struct error *error)
{
    return destination_commit(&((struct series *)sink)->current->destination, error);
}

static void add(struct sink *sink, const struct perf_event_header *header)
{
    struct series *series = (struct series *)sink;
    clip_add(series->current, header);
    uint64_t size = writer_size(series->current->writer);
    sink->size = series->clips.total_size + size;
    sink->wants_cut = series->size_limit && size >= series->size_limit && series->current->samples;
}

static bool flush(struct sink *sink, struct error *error)
{
    return clip_flush(((struct series *)sink)->current, error);
}

static bool cut(struct sink *sink, const struct cut *cut, struct error *error)
{
    struct series *series = (struct series *)sink;
    struct clip *finished = series->current;
    if (!clip_finish(finished, cut->reason, error))
        return false;
    sink->size = series->clips.total_size;
    if (cut->is_last)
        return true;
    struct clip *next = clip_open(&series->clips, &finished->census, error);
    if (!next)
        return false;
    series->current = next;
    clip_free(finished);
    return flush(sink, error) && start(sink, error);
}

static void close_series(struct sink *sink)
{
    struct series *series = (struct series *)sink;
    clip_free(series->current);
    clips_free(&series->clips);
}

struct series series_of(struct clip_options options, uint64_t size_limit)
{
    struct sink sink = {.open = open_series,
                        .start = start,
                        .add = add,
                        .flush = flush,
                        .cut = cut,
                        .close = close_series};
    return (struct series){sink, {options}, size_limit};
}
