#include "session/file_source.h"

#include "base/shortage.h"
#include "binaries/search.h"
#include "perfdata/wait.h"
#include "session/parallelism.h"
#include "session/resolver.h"

#define INHERITED_MAPS_LIMIT (256 * MIB)

struct file_source {
    struct resolver resolver;
    struct reader *reader;
    const struct record *held; /* read, but later than some time that has no sample */
    struct parallelism parallelism;
    bool has_damaged_commands;
};

static bool has_too_many_maps(const struct sample_source *source)
{
    return source->tasks.inherited_size > INHERITED_MAPS_LIMIT;
}

static bool resolve_next(struct sample_source *source, struct resolved_sample *sample)
{
    struct file_source *file = (struct file_source *)source;
    while (!has_too_many_maps(source) && (file->held = file->held ?: reader_next(file->reader))) {
        const struct record *record = file->held;
        if (resolver_take_unsampled(&file->resolver, record->sample.time, sample))
            return true;
        file->held = NULL;
        if (resolver_take(&file->resolver, record, sample))
            return true;
        processes_apply(file->resolver.origin.processes, record);
        if (file->parallelism.is_recorded)
            parallelism_apply(&file->parallelism, record);
    }
    return resolver_take_unsampled(&file->resolver, UINT64_MAX, sample);
}

static bool next(struct sample_source *source, struct resolved_sample *sample)
{
    struct file_source *file = (struct file_source *)source;
    if (resolve_next(source, sample)) {
        if (file->parallelism.is_recorded)
            parallelism_weigh(&file->parallelism, sample);
        return true;
    }
    file->has_damaged_commands =
        !processes_finish(file->resolver.origin.processes, source->metadata);
    /* Names are looked up next, and can use this memory. */
    resolver_free(&file->resolver);
    return false;
}

static void want_digests(struct sample_source *source, enum digest_kind kind)
{
    reader_want_digests(((struct file_source *)source)->reader, kind);
}

static bool check_shortage(struct error *error)
{
    int cause = shortage_take();
    if (cause)
        error_set(error, cause,
                  "names and callers may be missing, for a file could not be read: %s",
                  strerror(cause));
    return !cause;
}

void file_source_note_quality(const struct sample_source *source, const struct notes *notes)
{
    const struct interner *warnings = &source->metadata->warnings;
    for (uint32_t i = 0; i < warnings->values.count; i++)
        note(notes, WARNING_PREFIX "%s", (const char *)interned(warnings, i));
    tally_note(&source->tally, notes);
    binaries_note_problems(&source->binaries, notes);
}

static bool check(struct sample_source *source, struct error *error)
{
    file_source_note_quality(source, &source->notes);
    regions_load(&source->regions, source->metadata);
    if (!reader_check(((struct file_source *)source)->reader, error) || !check_shortage(error))
        return false;
    if (has_too_many_maps(source))
        return fail(error,
                    "%s is past a limit on the maps that processes inherit; the rest is unread",
                    source->name);
    if (symbols_are_past_limit(source->symbols))
        return fail(error, "%s is past a limit on its tables of names, so some were left out",
                    source->name);
    if (((struct resolver *)source)->unsampled.is_damaged)
        return fail(error, "%s is damaged where it lists the time without samples", source->name);
    if (((struct resolver *)source)->raw_wait.is_damaged)
        return fail(error, "%s is damaged in some of its waits, which were skipped", source->name);
    if (((struct file_source *)source)->has_damaged_commands)
        return fail(error, "%s is damaged where it lists command lines", source->name);
    return !source->regions.is_damaged ||
           fail(error, "%s is damaged where it lists regions", source->name);
}

static void close_file(struct sample_source *source)
{
    struct file_source *file = (struct file_source *)source;
    resolver_free(&file->resolver);
    parallelism_free(&file->parallelism);
    reader_close(file->reader);
}

static const struct source_methods methods = {
    .next = next,
    .find_leaf = resolver_find_leaf,
    .find_stack = resolver_find_stack,
    .want_digests = want_digests,
    .check = check,
    .close = close_file,
};

/* perf's attr says neither that its waits have stacks, nor where those are cut. */
static void describe_perf_waits(struct metadata *metadata)
{
    vec_for_each (event, &metadata->events)
        if (!metadata->is_own && event_is_wait(*event))
            (*event)->attr.sample_max_stack = PERF_WAIT_MAX_STACK;
}

struct sample_source *file_source_open(struct reader *reader, const struct source_options *options,
                                       struct error *error)
{
    struct file_source *file = xmalloc(sizeof *file);
    struct sample_source *source = &file->resolver.source;
    *file = (struct file_source){.resolver.source = {.methods = &methods,
                                                     .name = reader_name(reader),
                                                     .metadata = reader_metadata(reader)},
                                 .reader = reader};
    describe_perf_waits(source->metadata);
    file->parallelism.is_recorded = has_switch_records(source->metadata);
    if (resolver_init(&file->resolver, options, error)) {
        file->resolver.origin.processes = source->processes = xcalloc(1, sizeof *source->processes);
        return source;
    }
    source_close(source);
    return NULL;
}
