#include "record/sinks/segment.h"

#include "base/clock.h"
#include "base/text.h"
#include "measure/describe.h"
#include "perfdata/heap_log.h"

#include <inttypes.h>
#include <unistd.h>

#define NS_PER_STAMP (10 * NS_PER_MS)

void segments_free(struct segments *segments)
{
    vec_for_each (path, &segments->paths)
        free(*path);
    vec_free(&segments->paths);
    embedded_free(&segments->names);
    binaries_free(&segments->binaries);
}

static void add_all(struct segment *segment, const byte_vec *records)
{
    for (size_t at = 0; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        segment_add(segment, header);
        at += header->size;
    }
}

struct segment *segment_open(struct segments *segments, struct process_snapshot *before,
                             struct error *error)
{
    const struct segment_options *options = &segments->options;
    struct segment *segment = xmalloc(sizeof *segment);
    *segment = (struct segment){
        .all = segments,
        .processes = process_snapshot_over(&segments->binaries),
        .finder = {.tasks = &segment->processes.tasks,
                   .arch = arch_of_host(),
                   .reads_truncation_marks = true,
                   .rules = rule_cache_over(&segments->binaries)},
    };
    metadata_copy(&segment->metadata, segments->binaries.sources.metadata);
    /* The command may have removed the folder since the first. */
    if (segments->has_opened_one)
        guarded_make_folders(options->path);
    segments->has_opened_one = true;
    if (!destination_open(&segment->destination, options->path, options->if_exists, error) ||
        (segment->destination.is_pipe &&
         !fail(error, "%s is no file, and several files are to be named after it",
               segment->destination.name))) {
        segment_free(segment);
        return NULL;
    }
    segment->writer =
        writer_open(&segment->metadata,
                    &(struct writer_options){.fd = segment->destination.fd,
                                             .name = options->path,
                                             .compression_level = options->compression_level});
    writer_start_run(segment->writer);
    byte_vec records = {0};
    if (before) {
        process_snapshot_describe(before, &segment->metadata.events.items[0]->attr, &records);
        size_t without_heap = records.count;
        heap_snapshot_describe(&before->heap, &segment->metadata, &before->tasks, &records);
        segment->carried_size = records.count - without_heap;
    }
    add_all(segment, &records);
    vec_free(&records);
    return segment;
}

static void notice_frame(struct segment *segment, struct frame location)
{
    struct map *seen =
        location.binary ? vec_slot(&segment->seen_frames, location.binary->id) : NULL;
    if (seen && !map_get(seen, location.offset).number) {
        map_put_number(seen, location.offset, 1);
        vec_push(&segment->unnamed, location);
    }
}

static void notice_sample(struct segment *segment, const struct record *record)
{
    const struct sample *sample = &record->sample;
    struct tasks *tasks = &segment->processes.tasks;
    const struct thread *thread = tasks_thread(tasks, sample->pid, sample->tid);
    notice_frame(segment, locate(tasks, thread, record_cpu_mode(sample->misc), sample->ip));
    stack_find(&segment->finder, thread, &record->event->attr, sample, &segment->stack);
    vec_for_each (location, &segment->stack.frames)
        notice_frame(segment, *location);
}

void segment_add(struct segment *segment, const struct perf_event_header *header)
{
    struct record record;
    /* The closing count of losses is for the whole recording, not for this part. */
    if (header->type == PERF_RECORD_LOST_SAMPLES ||
        !record_decode(&segment->metadata, header, &record))
        return;
    (record.event ? writer_add : writer_add_plain)(segment->writer, header, header->size);
    process_snapshot_apply(&segment->processes, &record);
    tally_record(&segment->tally, &record, true);
    if (header->type == PERF_RECORD_SAMPLE)
        notice_sample(segment, &record);
}

void segment_end_heap(struct segment *segment, uint64_t time)
{
    byte_vec record = {0};
    if (segment->processes.heap.has_heap)
        heap_log_pack((struct heap_step){.kind = HEAP_FILE_ENDS, .time = time}, &record);
    add_all(segment, &record);
    vec_free(&record);
}

/* Copies this file's names from those of the whole recording, as far as they have been looked up.
 */
static void add_names(struct segment *segment)
{
    struct segments *all = segment->all;
    struct name_table table = {0};
    size_t left = 0;
    if (!all->binaries.sources.metadata->name_tables.count)
        return;
    vec_for_each (location, &segment->unnamed) {
        const struct names *names =
            embedded_find(&all->names, &all->binaries, location->binary, location->offset);
        if (names)
            name_table_add(&table, &location->binary->key, location->offset, names);
        else
            segment->unnamed.items[left++] = *location;
    }
    segment->unnamed.count = left;
    if (!table.entries.count)
        return;
    byte_vec message = {0};
    name_table_finish(&table, &message);
    writer_add_extension(segment->writer, EXTENSION_NAMES, packed(&message));
    vec_free(&message);
}

bool segment_flush(struct segment *segment, struct error *error)
{
    if (writer_backlog(segment->writer))
        writer_end_round(segment->writer);
    add_names(segment);
    return writer_flush(segment->writer, error);
}

/* Later than any before it, and not taken. */
static char *choose_path(struct segments *segments)
{
    for (;;) {
        uint64_t stamp = MAX(clock_ns(CLOCK_REALTIME) / NS_PER_STAMP, segments->last_stamp + 1);
        segments->last_stamp = stamp;
        struct tm local = {0};
        char seconds[32] = "";
        localtime_r(&(time_t){(time_t)(stamp / 100)}, &local);
        strftime(seconds, sizeof seconds, "%Y%m%d%H%M%S", &local);
        char *path =
            xasprintf("%s.%s%02u", segments->options.path, seconds, (unsigned)(stamp % 100));
        if (access(path, F_OK) < 0)
            return path;
        free(path);
    }
}

static void remove_oldest(struct segments *segments)
{
    char **paths = segments->paths.items;
    unlink(paths[0]);
    free(paths[0]);
    memmove(paths, paths + 1, --segments->paths.count * sizeof *paths);
}

bool segment_finish(struct segment *segment, const char *reason, struct error *error)
{
    struct segments *all = segment->all;
    vec_for_each (binary, &all->binaries.sources.metadata->binaries)
        metadata_add_binary(&segment->metadata, *binary);
    describe_sample_times(&segment->metadata, segment->tally.first_time, segment->tally.last_time);
    if (!segment_flush(segment, error) || !writer_finish(segment->writer, error))
        return false;

    vec_push(&all->paths, choose_path(all));
    if (!destination_rename(&segment->destination, vec_last(&all->paths), error)) {
        free(all->paths.items[--all->paths.count]);
        return false;
    }
    all->total_size += writer_size(segment->writer);
    note(all->options.notes, "wrote %" PRIu64 " sample%s to %s (%s): %s", segment->tally.samples,
         segment->tally.samples == 1 ? "" : "s", vec_last(&all->paths),
         format_size(writer_size(segment->writer)).text, reason);
    if (all->options.file_limit && all->paths.count > all->options.file_limit)
        remove_oldest(all);
    return true;
}

void segment_free(struct segment *segment)
{
    if (!segment)
        return;
    struct error too_late;
    destination_close(&segment->destination, &too_late);
    writer_free(segment->writer);
    vec_for_each (seen, &segment->seen_frames)
        map_free(seen);
    vec_free(&segment->seen_frames);
    vec_free(&segment->unnamed);
    stack_free(&segment->stack);
    rule_cache_free(&segment->finder.rules);
    process_snapshot_free(&segment->processes);
    metadata_free(&segment->metadata);
    free(segment);
}
