#include "session/live_source.h"

#include "perfdata/extension.h"
#include "session/resolver.h"

struct live_source {
    struct resolver resolver;
    struct record record;
    bool has_record;
};

void live_source_offer(struct sample_source *source, const struct perf_event_header *header)
{
    struct live_source *live = (struct live_source *)source;
    struct bytes unsampled = extension_content(header, EXTENSION_UNSAMPLED);
    if (unsampled.size)
        unsampled_add(&live->resolver.unsampled, source, unsampled);
    live->has_record = record_decode(source->metadata, header, &live->record);
    if (live->has_record)
        tasks_forget_ended(&source->tasks, live->record.sample.time);
}

static bool next(struct sample_source *source, struct resolved_sample *sample)
{
    struct live_source *live = (struct live_source *)source;
    bool is_sample = live->has_record && resolver_take(&live->resolver, &live->record, sample);
    live->has_record = false;
    return is_sample || resolver_take_unsampled(&live->resolver, UINT64_MAX, sample);
}

static void close_live(struct sample_source *source)
{
    resolver_free((struct resolver *)source);
}

static const struct source_methods methods = {
    .next = next,
    .find_leaf = resolver_find_leaf,
    .find_stack = resolver_find_stack,
    .close = close_live,
};

struct sample_source *live_source_open(struct metadata *metadata,
                                       const struct symbol_options *options, struct error *error)
{
    struct live_source *live = xmalloc(sizeof *live);
    struct sample_source *source = &live->resolver.source;
    *live = (struct live_source){
        .resolver.source = {.methods = &methods, .name = "the recorder", .metadata = metadata}};
    bool ok = resolver_init(&live->resolver, &(struct source_options){.symbols = *options}, error);
    source->binaries.sources.downloads = NULL;
    live->resolver.finder.reads_truncation_marks = true;
    if (ok)
        return source;
    source_close(source);
    return NULL;
}
