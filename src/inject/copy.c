#include "inject/copy.h"

#include "perfdata/feature.h"

#define FLUSH_SIZE MIB

bool describe_copy(struct metadata *copy, const struct metadata *original, const char *name,
                   struct error *error)
{
    if (original->swapped)
        return fail(error, "%s is from a machine of the other byte order: run inject there", name);
    metadata_copy(copy, original);
    vec_for_each (binary, &original->binaries)
        metadata_add_binary(copy, *binary);
    /* These tell how the original was stored. */
    copy->features[FEATURE_COMPRESSED] = copy->features[FEATURE_FOLDER] = (struct bytes){0};
    /* perf tells this one's version by its size, to which a pipe would add padding. */
    if (copy->is_pipe && copy->features[FEATURE_CPU_TOPOLOGY].size % 8)
        copy->features[FEATURE_CPU_TOPOLOGY] = (struct bytes){0};
    if (original->is_pipe && !original->features[FEATURE_END_OF_PIPE].size)
        copy->features[FEATURE_END_OF_PIPE] = (struct bytes){0};
    return true;
}

/* A pipe has each entry of the table as a record. */
static void add_build_id_records(struct writer *writer, struct bytes table)
{
    byte_vec records = {0};
    pack_bytes(&records, table.data, table.size);
    for (size_t at = 0; at < records.count;) {
        struct perf_event_header *header = (void *)(records.items + at);
        header->type = RECORD_BUILD_ID;
        at += header->size;
    }
    writer_add_plain(writer, records.items, records.count);
    vec_free(&records);
}

/* The writer makes its own from the metadata. Rounds mean nothing across a folder's files. */
static bool is_left_out(const struct perf_event_header *header, bool is_folder)
{
    switch (header->type) {
    case RECORD_ATTR:
    case RECORD_TRACING_DATA:
    case RECORD_BUILD_ID:
    case RECORD_FEATURE:
    case RECORD_COMPRESSED:
    case RECORD_COMPRESSED2:
        return true;
    case RECORD_EVENT_TYPE:
        return !is_extension_record(header);
    case RECORD_FINISHED_ROUND:
        return is_folder;
    default:
        return header->type > RECORD_LAST_OF_TOOLS;
    }
}

static bool copy_records(struct reader *reader, struct jit_maps *jit, struct writer *writer,
                         struct error *error)
{
    const struct metadata *metadata = reader_metadata(reader);
    bool is_folder = metadata->features[FEATURE_FOLDER].data;
    byte_vec added = {0};
    bool ok = true;
    for (const struct record *record; ok && (record = reader_next(reader));) {
        if (jit && record->event) {
            added.count = 0;
            jit_maps_take_due(jit, metadata, record->sample.time, &added);
            writer_add(writer, added.items, added.count);
        }
        if (!is_left_out(record->header, is_folder) && !(jit && jit_maps_hide(jit, record)))
            writer_add_plain(writer, record->header, record->header->size);
        if (record->header->type == RECORD_AUXTRACE)
            ok = fail(error, "%s has aux data, such as a processor trace: only perf can copy that",
                      reader_name(reader));
        else if (writer_backlog(writer) >= FLUSH_SIZE)
            ok = writer_flush(writer, error);
    }
    vec_free(&added);
    return ok && reader_check(reader, error);
}

bool copy_recording(const struct reader_options *input, struct metadata *metadata,
                    const struct additions *additions, const struct writer_options *output,
                    struct error *error)
{
    struct reader_options as_stored = *input;
    as_stored.as_stored = true;
    struct reader *reader = reader_open(&as_stored, error);
    if (!reader)
        return false;
    feature_store_binaries(metadata);
    struct writer *writer = writer_open(metadata, output);
    if (metadata->is_pipe && metadata->binaries.count)
        add_build_id_records(writer, metadata->features[FEATURE_BUILD_ID]);
    /* First, since the reader of a pipe cannot look ahead. */
    vec_for_each (table, &additions->name_tables)
        writer_add_extension(writer, EXTENSION_NAMES, packed(table));
    bool ok = copy_records(reader, additions->jit, writer, error) && writer_finish(writer, error);
    writer_free(writer);
    reader_close(reader);
    return ok;
}
