#include "record/sinks/segment.h"

#include "base/clock.h"
#include "base/text.h"
#include "measure/describe.h"

#include <inttypes.h>
#include <unistd.h>

#define NS_PER_STAMP (10 * NS_PER_MS)

void clips_free(struct clips *clips)
{
    vec_for_each (path, &clips->paths)
        free(*path);
    vec_free(&clips->paths);
    embedded_free(&clips->names);
    binaries_free(&clips->binaries);
}

static void add_all(struct clip *clip, const byte_vec *records)
{
    for (size_t at = 0; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        clip_add(clip, header);
        at += header->size;
    }
}

struct clip *clip_open(struct clips *clips, struct census *before, struct error *error)
{
    const struct clip_options *options = &clips->options;
    struct clip *clip = xmalloc(sizeof *clip);
    *clip = (struct clip){
        .all = clips,
        .census.tasks.binaries = &clips->binaries,
        .finder = {&clip->census.tasks, arch_of_host(), true, {&clips->binaries}},
    };
    metadata_copy(&clip->metadata, clips->binaries.sources.metadata);
    if (!destination_open(&clip->destination, options->path, options->if_exists, error) ||
        (clip->destination.is_pipe &&
         !fail(error, "%s is no file, and several files are to be named after it",
               clip->destination.name))) {
        clip_free(clip);
        return NULL;
    }
    clip->writer =
        writer_open(&clip->metadata, &(struct writer_options){clip->destination.fd, options->path,
                                                              options->compression_level});
    writer_start_run(clip->writer);
    byte_vec records = {0};
    if (before)
        census_describe(before, &clip->metadata.events.items[0]->attr, &records);
    add_all(clip, &records);
    vec_free(&records);
    return clip;
}

static void notice_frame(struct clip *clip, struct location location)
{
    struct map *seen = location.binary ? vec_slot(&clip->seen_frames, location.binary->id) : NULL;
    if (seen && !map_get(seen, location.offset).number) {
        map_put_number(seen, location.offset, 1);
        vec_push(&clip->unnamed, location);
    }
}

static void notice_sample(struct clip *clip, const struct record *record)
{
    const struct sample *sample = &record->sample;
    clip->samples++;
    clip->first_time = clip->first_time ?: sample->time;
    clip->last_time = sample->time;

    struct tasks *tasks = &clip->census.tasks;
    const struct thread *thread = tasks_thread(tasks, sample->pid, sample->tid);
    notice_frame(clip, locate(tasks, thread, record_cpu_mode(sample->misc), sample->ip));
    stack_find(&clip->finder, thread, &record->event->attr, sample, &clip->stack);
    vec_for_each (location, &clip->stack.frames)
        notice_frame(clip, *location);
}

void clip_add(struct clip *clip, const struct perf_event_header *header)
{
    struct record record;
    /* The closing count of losses is for the whole recording, not for this part. */
    if (header->type == PERF_RECORD_LOST_SAMPLES ||
        !record_decode(&clip->metadata, header, &record))
        return;
    (record.event ? writer_add : writer_add_plain)(clip->writer, header, header->size);
    census_apply(&clip->census, &record);
    if (header->type == PERF_RECORD_SAMPLE)
        notice_sample(clip, &record);
}

/* Copies this file's names from those of the whole recording, as far as they have been looked up.
 */
static void add_names(struct clip *clip)
{
    struct clips *all = clip->all;
    struct name_table table = {0};
    size_t left = 0;
    if (!all->binaries.sources.metadata->name_tables.count)
        return;
    vec_for_each (location, &clip->unnamed) {
        const struct names *names =
            embedded_find(&all->names, &all->binaries, location->binary, location->offset);
        if (names)
            name_table_add(&table, &location->binary->key, location->offset, names);
        else
            clip->unnamed.items[left++] = *location;
    }
    clip->unnamed.count = left;
    if (!table.entries.count)
        return;
    byte_vec message = {0};
    name_table_finish(&table, &message);
    writer_add_own(clip->writer, OWN_NAMES, packed(&message));
    vec_free(&message);
}

bool clip_flush(struct clip *clip, struct error *error)
{
    if (writer_backlog(clip->writer))
        writer_end_round(clip->writer);
    add_names(clip);
    return writer_flush(clip->writer, error);
}

/* Later than any before it, and not taken. */
static char *choose_path(struct clips *clips)
{
    for (;;) {
        uint64_t stamp = MAX(clock_ns(CLOCK_REALTIME) / NS_PER_STAMP, clips->last_stamp + 1);
        clips->last_stamp = stamp;
        struct tm local = {0};
        char seconds[32] = "";
        localtime_r(&(time_t){(time_t)(stamp / 100)}, &local);
        strftime(seconds, sizeof seconds, "%Y%m%d%H%M%S", &local);
        char *path = xasprintf("%s.%s%02u", clips->options.path, seconds, (unsigned)(stamp % 100));
        if (access(path, F_OK) < 0)
            return path;
        free(path);
    }
}

static void remove_oldest(struct clips *clips)
{
    char **paths = clips->paths.items;
    unlink(paths[0]);
    free(paths[0]);
    memmove(paths, paths + 1, --clips->paths.count * sizeof *paths);
}

bool clip_finish(struct clip *clip, const char *reason, struct error *error)
{
    struct clips *all = clip->all;
    vec_for_each (binary, &all->binaries.sources.metadata->binaries)
        metadata_add_binary(&clip->metadata, *binary);
    describe_sample_times(&clip->metadata, clip->first_time, clip->last_time);
    if (!clip_flush(clip, error) || !writer_finish(clip->writer, error))
        return false;

    vec_push(&all->paths, choose_path(all));
    if (!destination_rename(&clip->destination, vec_last(&all->paths), error)) {
        free(all->paths.items[--all->paths.count]);
        return false;
    }
    all->total_size += writer_size(clip->writer);
    note(all->options.notes, "wrote %" PRIu64 " sample%s to %s (%s): %s", clip->samples,
         clip->samples == 1 ? "" : "s", vec_last(&all->paths),
         format_size(writer_size(clip->writer)).text, reason);
    if (all->options.file_limit && all->paths.count > all->options.file_limit)
        remove_oldest(all);
    return true;
}

void clip_free(struct clip *clip)
{
    if (!clip)
        return;
    struct error too_late;
    destination_close(&clip->destination, &too_late);
    writer_free(clip->writer);
    vec_for_each (seen, &clip->seen_frames)
        map_free(seen);
    vec_free(&clip->seen_frames);
    vec_free(&clip->unnamed);
    stack_free(&clip->stack);
    rule_cache_free(&clip->finder.rules);
    census_free(&clip->census);
    metadata_free(&clip->metadata);
    free(clip);
}
