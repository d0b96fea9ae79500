#include "perfdata/reader.h"

#include "base/progress.h"
#include "base/text.h"
#include "base/workers.h"
#include "perfdata/extension.h"
#include "perfdata/feature.h"
#include "perfdata/header.h"
#include "perfdata/input.h"
#include "perfdata/readahead.h"
#include "perfdata/sequencer.h"
#include "perfdata/stream.h"
#include "perfdata/tracing.h"
#include "perfdata/wait.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAST_WORTH_READING_AHEAD (4 * MIB)

struct reader {
    struct reader_options options;
    struct metadata metadata;
    struct file_layout layout;
    const char *name;

    VEC(struct input) inputs; /* more than one for a folder */
    VEC(struct stream *) streams;
    size_t current_stream;
    struct record stored;        /* its latest, without readahead */
    struct readahead *readahead; /* has the current stream, if set */
    bool may_read_ahead;
    enum digest_kind digests;
    size_t bytes_since_trim;

    struct extension_reader extensions;
    bool extensions_are_loaded;
    struct sequencer sequencer;
};

static struct window window_over(const struct input *input, struct file_section section)
{
    bool mapped = input->fd < 0;
    return (struct window){.next = mapped ? input->mapped.data + section.offset : NULL,
                           .left = mapped ? section.size : 0,
                           .offset = section.offset,
                           .fd = input->fd};
}

static struct stream *stream_over(struct reader *reader, const struct input *input,
                                  const char *name, struct file_section section,
                                  const struct notes *notes)
{
    struct stream *stream =
        stream_open(&reader->metadata, name, window_over(input, section), notes);
    stream->trims = input->mapped.data;
    return stream;
}

static void add_stream(struct reader *reader, const char *name, struct file_section section)
{
    vec_push(&reader->streams, stream_over(reader, &vec_last(&reader->inputs), name, section,
                                           &reader->options.notes));
}

static bool open_main_file(struct reader *reader, const char *path, struct error *error)
{
    struct input *input = vec_extend(&reader->inputs, 1);
    const char *name = input_display_name(path);
    if (!input_open(input, path, reader->options.trust_owner, error))
        return false;
    struct bytes start = input->fd < 0 ? input->mapped : packed(&input->start);
    if (!header_load(start, name, &reader->metadata, &reader->layout, error)) {
        if (reader->options.text)
            input_read_text(input, name, reader->options.text, error);
        return false;
    }
    reader->metadata.is_streamed = input->fd >= 0;
    reader->metadata.modified = input->modified;
    add_stream(reader, name, reader->layout.records);
    return true;
}

static bool open_folder(struct reader *reader, const char *folder, struct error *error)
{
    struct arena *arena = &reader->metadata.arena;
    const char *path = arena_printf(arena, "%s/data", folder);
    if (access(path, F_OK) < 0 && errno == ENOENT)
        return fail(error, "%s is a folder with no recording in it: name a file with -i", folder);
    if (!open_main_file(reader, path, error))
        return false;
    for (unsigned i = 0;; i++) {
        path = arena_printf(arena, "%s/data.%u", folder, i);
        if (access(path, F_OK) < 0)
            return true;
        struct input *input = vec_extend(&reader->inputs, 1);
        if (!input_open_bare(input, path, error))
            return false;
        if (input->mapped.size)
            add_stream(reader, path,
                       (struct file_section){.offset = 0, .size = input->mapped.size});
    }
}

/* For records that waited to the very end, when no stream trims any more. */
static void trim_after(struct reader *reader, size_t size)
{
    reader->bytes_since_trim += size;
    if (reader->bytes_since_trim < TRIM_INTERVAL)
        return;
    reader->bytes_since_trim = 0;
    vec_for_each (input, &reader->inputs)
        input_trim(input->mapped);
}

/* Names are stored after the samples that need them, so a file's are fetched first. */
static void load_extensions(struct reader *reader)
{
    static const struct notes unheard;
    struct stream *stream =
        stream_over(reader, reader->inputs.items, NULL, reader->layout.records, &unheard);
    stream->leaves_packed = true;
    progress_working("fetching names");
    for (struct record record = {0}; stream_next(stream, &record);)
        if (is_extension_record(record.header))
            extension_load(&reader->extensions, &reader->metadata, record.header);
    stream_close(stream);
    reader->extensions_are_loaded = true;
}

/* perf takes the made-up time of a sum of waits for that of its last sample. */
static void mend_sample_times(struct reader *reader)
{
    static const struct notes unheard;
    struct cursor stored = feature_cursor(&reader->metadata, FEATURE_SAMPLE_TIME);
    cursor_u64(&stored);
    if (cursor_u64(&stored) < WAIT_SUM_TIME || reader->metadata.is_pipe)
        return;
    uint64_t times[2] = {0};
    vec_for_each (input, &reader->inputs) {
        struct file_section all = {.size = input->mapped.size};
        struct stream *stream =
            stream_over(reader, input, NULL,
                        input == reader->inputs.items ? reader->layout.records : all, &unheard);
        for (struct record record = {0}; stream_next(stream, &record);) {
            uint64_t time =
                record.header->type == PERF_RECORD_SAMPLE ? wait_end(&record.sample) : 0;
            times[0] = time ? MIN(times[0] ?: time, time) : times[0];
            times[1] = MAX(times[1], time);
        }
        stream_close(stream);
    }
    for (size_t i = 0; reader->metadata.swapped && i < COUNT_OF(times); i++)
        times[i] = bswap_64(times[i]);
    feature_load(&reader->metadata, FEATURE_SAMPLE_TIME,
                 (struct bytes){(const uint8_t *)times, sizeof times});
}

static void load_tool_record(struct reader *reader, struct stream *stream,
                             const struct record *record)
{
    const struct perf_event_header *header = record->header;
    if (!is_extension_record(header)) {
        if (!header_load_record(&reader->metadata, header, stream->payload))
            stream_report_damage(stream, record->offset, header->size);
    } else if (!stream->is_mapped) {
        extension_load(&reader->extensions, &reader->metadata, header);
    } else if (!reader->extensions_are_loaded) {
        load_extensions(reader);
    }
}

static void take(struct reader *reader, struct stream *stream, const struct record *record)
{
    if (record->header->type >= RECORD_FIRST_OF_TOOLS)
        load_tool_record(reader, stream, record);
    uint64_t time = reader->options.as_stored ? record->offset : time_in_sequence(record);
    struct held_record held = {
        .time = time, .header = record->header, .digest = record_digest(record, reader->digests)};
    sequencer_add(&reader->sequencer, held, stream_lends(stream, record));
}

/* Passes one more record to the sequencer, and returns its type; 0 at the end. */
static uint32_t read_one(struct reader *reader)
{
    for (; reader->current_stream < reader->streams.count; reader->current_stream++) {
        struct stream *stream = reader->streams.items[reader->current_stream];
        if (stream_next(stream, &reader->stored)) {
            take(reader, stream, &reader->stored);
            return reader->stored.header->type;
        }
    }
    sequencer_end(&reader->sequencer);
    progress_working("preparing the results");
    return 0;
}

static void read_batch(struct reader *reader)
{
    const struct batch *batch = readahead_next(reader->readahead);
    sequencer_add_all(&reader->sequencer, &batch->records);
    if (batch->halt)
        take(reader, reader->streams.items[reader->current_stream], batch->halt);
    if (batch->is_last) {
        readahead_end(reader->readahead);
        reader->readahead = NULL;
        reader->current_stream++;
    }
}

static void read_more(struct reader *reader)
{
    if (reader->may_read_ahead && !reader->readahead &&
        reader->current_stream < reader->streams.count) {
        reader->readahead =
            readahead_start(reader->streams.items[reader->current_stream], reader->digests);
        reader->may_read_ahead = reader->readahead;
    }
    if (reader->readahead)
        read_batch(reader);
    else
        read_one(reader);
}

static bool is_worth_reading_ahead(const struct reader *reader)
{
    size_t size = 0;
    vec_for_each (input, &reader->inputs)
        size += input->mapped.size;
    return size && !reader->options.as_stored &&
           worker_count(size < LEAST_WORTH_READING_AHEAD ? 1 : usable_cpu_count()) > 1;
}

/* A pipe describes itself in its first records, and so does a file that uncork never finished. */
static void read_preamble(struct reader *reader)
{
    for (uint32_t type = RECORD_ATTR; type && type != PERF_RECORD_SAMPLE;) {
        type = read_one(reader);
        if (type == RECORD_FINISHED_ROUND || type == RECORD_STAT)
            break;
    }
    tracing_name_events(&reader->metadata);
}

struct reader *reader_open(const struct reader_options *options, struct error *error)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    reader->options = *options;
    reader->name = input_display_name(options->path);

    struct stat status;
    bool is_folder = !text_equal(options->path, "-") && stat(options->path, &status) == 0 &&
                     S_ISDIR(status.st_mode);
    reader->sequencer = (struct sequencer){.metadata = &reader->metadata,
                                           .as_stored = options->as_stored,
                                           .ignores_rounds = is_folder};
    if (!(is_folder ? open_folder : open_main_file)(reader, options->path, error)) {
        reader_close(reader);
        return NULL;
    }
    if (!is_folder && reader->metadata.features[FEATURE_FOLDER].data) {
        error_set(error, 0, "%s is one part of a recording: name its folder with -i", reader->name);
        reader_close(reader);
        return NULL;
    }
    mend_sample_times(reader);
    read_preamble(reader);
    reader->may_read_ahead = is_worth_reading_ahead(reader);
    return reader;
}

struct metadata *reader_metadata(struct reader *reader)
{
    return &reader->metadata;
}

const char *reader_name(const struct reader *reader)
{
    return reader->name;
}

void reader_want_digests(struct reader *reader, enum digest_kind kind)
{
    reader->digests = kind;
}

const struct record *reader_next(struct reader *reader)
{
    const struct record *record;
    while (!(record = sequencer_next(&reader->sequencer)) && !reader->sequencer.ended)
        read_more(reader);
    if (record && reader->sequencer.ended)
        trim_after(reader, record->header->size);
    return record;
}

static void note_shortfalls(const struct reader *reader, const struct stream_losses *losses)
{
    const struct notes *notes = &reader->options.notes;
    const struct metadata *metadata = &reader->metadata;
    bool read_to_end = reader->sequencer.ended || reader->extensions_are_loaded;
    if (reader->layout.is_unfinished || (read_to_end && metadata->is_own && !metadata->finished &&
                                         !reader->layout.is_cut && !losses->ends_mid_record))
        note(notes,
             "warning: %s is unfinished: its recorder was killed, failed or is still running. "
             "All whole records were read.",
             reader->name);
    else if (reader->layout.is_cut || losses->ends_mid_record)
        note(notes, "warning: %s is cut short (truncated). All whole records were read.",
             reader->name);
    if (losses->aux_bytes)
        note(notes, "skipped %s of aux data, such as a processor trace: perf can decode it",
             format_size(losses->aux_bytes).text);
    if (reader->extensions.met_newer_version)
        note(notes, "warning: %s is from a newer uncork, and parts of it were skipped: upgrade",
             reader->name);
}

bool reader_check(struct reader *reader, struct error *error)
{
    vec_for_each (input, &reader->inputs)
        if (!input_check(input, error))
            return false;
    struct stream_losses total = {0};
    readahead_settle(reader->readahead);
    vec_for_each (stream, &reader->streams) {
        errno = (*stream)->stored.failure;
        if (errno)
            return fail_errno(error, "cannot read all of %s", reader->name);
        if ((*stream)->losses.is_past_limit)
            return fail(error,
                        "%s is past a limit: it unpacks to more records than its size could hold. "
                        "The results cover its start.",
                        reader->name);
        total.damaged_places += (*stream)->losses.damaged_places;
        total.damaged_bytes += (*stream)->losses.damaged_bytes;
        total.aux_bytes += (*stream)->losses.aux_bytes;
        total.ends_mid_record |= (*stream)->losses.ends_mid_record;
    }
    /* Where the size of the data is known and all there, a record that overruns it is wrong. */
    bool overrun = total.ends_mid_record && !reader->metadata.is_pipe && !reader->layout.is_cut &&
                   !reader->layout.is_unfinished;
    total.ends_mid_record &= !overrun;
    note_shortfalls(reader, &total);

    if (total.damaged_places)
        return fail(error,
                    "%s is damaged: %" PRIu64 " bytes were skipped in %" PRIu64
                    " place%s. The results cover the rest.",
                    reader->name, total.damaged_bytes, total.damaged_places,
                    total.damaged_places == 1 ? "" : "s");
    if (overrun)
        return fail(error, "%s is damaged: its last record is incomplete, and was skipped",
                    reader->name);
    if (reader->layout.has_damaged_features)
        return fail(error, "%s is damaged where it names its events and binaries", reader->name);
    return true;
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    readahead_end(reader->readahead);
    sequencer_free(&reader->sequencer);
    vec_for_each (stream, &reader->streams)
        stream_close(*stream);
    vec_for_each (input, &reader->inputs)
        input_close(input);
    vec_free(&reader->streams);
    vec_free(&reader->inputs);
    vec_free(&reader->extensions.message);
    metadata_free(&reader->metadata);
    free(reader);
}
