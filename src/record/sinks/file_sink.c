#include "record/sinks/file_sink.h"

#include "perfdata/append.h"
#include "perfdata/feature.h"

#define FLUSH_SIZE (256 * KIB)

static bool prepare(struct sink *sink, struct error *error)
{
    struct file_sink *file = (struct file_sink *)sink;
    bool opened =
        destination_open(&file->destination, file->options.path, file->options.if_exists, error);
    sink->name = file->destination.name;
    sink->is_pipe = file->destination.is_pipe;
    sink->takes_late_features = !sink->is_pipe;
    return opened;
}

static bool open_file(struct sink *sink, struct metadata *stored, struct error *error)
{
    struct file_sink *file = (struct file_sink *)sink;
    const struct destination *destination = &file->destination;
    struct earlier_run earlier = {0};
    file->stored = stored;
    bool appends = file->options.if_exists == IF_EXISTS_APPEND && destination->replaces_content;
    bool ok = !appends || earlier_run_open(&earlier, destination->name, stored, file->notes, error);
    if (ok) {
        if (!destination->is_pipe)
            feature_store_binaries(stored);
        file->writer =
            writer_open(stored, &(struct writer_options){.fd = destination->fd,
                                                         .name = destination->name,
                                                         .compression_level =
                                                             file->options.compression_level
                                                                 ?: earlier.compression_level});
        writer_start_run(file->writer);
        ok = (!appends || earlier_run_copy(&earlier, file->writer, error)) &&
             writer_flush(file->writer, error);
    }
    file->earlier_samples = earlier.samples;
    earlier_run_close(&earlier);
    return ok;
}

static bool start(struct sink *sink, struct error *error)
{
    return destination_commit(&((struct file_sink *)sink)->destination, error);
}

static bool flush(struct sink *sink, struct error *error)
{
    struct file_sink *file = (struct file_sink *)sink;
    if (writer_backlog(file->writer) || file->options.is_read_live)
        writer_end_round(file->writer);
    writer_add_features(file->writer);
    if (writer_flush(file->writer, error))
        return true;
    if (!sink->is_pipe)
        error_append(error, "\nRecording has stopped. What was written before is intact.");
    return false;
}

static void add(struct sink *sink, const struct perf_event_header *header)
{
    struct file_sink *file = (struct file_sink *)sink;
    struct writer *writer = file->writer;
    (is_extension_record(header) ? writer_add_plain : writer_add)(writer, header, header->size);
    struct error comes_again_at_next_flush;
    if (writer_backlog(writer) >= FLUSH_SIZE)
        flush(sink, &comes_again_at_next_flush);
    sink->size = writer_size(writer);
}

static void add_names(struct sink *sink, struct bytes table)
{
    writer_add_extension(((struct file_sink *)sink)->writer, EXTENSION_NAMES, table);
}

static bool rotate(struct sink *sink, const struct rotation *rotation, struct error *error)
{
    struct file_sink *file = (struct file_sink *)sink;
    bool written = !rotation->is_last || writer_finish(file->writer, error);
    sink->size = writer_size(file->writer);
    return written;
}

static void close_file(struct sink *sink)
{
    struct file_sink *file = (struct file_sink *)sink;
    struct error too_late;
    /* Its reader need not wait for the command. */
    if (file->destination.is_pipe)
        destination_close(&file->destination, &too_late);
    writer_free(file->writer);
}

bool file_sink_conclude(struct file_sink *file, struct error *error)
{
    return destination_close(&file->destination, error);
}

struct file_sink file_sink_of(struct file_options options, const struct notes *notes)
{
    struct sink sink = {.prepare = prepare,
                        .open = open_file,
                        .start = start,
                        .add = add,
                        .add_names = add_names,
                        .flush = flush,
                        .rotate = rotate,
                        .close = close_file};
    return (struct file_sink){
        .sink = sink, .options = options, .notes = notes, .destination.fd = -1};
}
