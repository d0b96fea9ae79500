#include "perfdata/writer.h"

#include "base/io.h"
#include "perfdata/feature.h"

#include <errno.h>
#include <zstd.h>

/* perf unpacks a record into a buffer of the size that the file states, so no record may hold
 * more than that. */
#define PACK_STEP (256 * KIB)
#define STATED_UNPACK_LIMIT MIB
#define PACKED_RECORD_SIZE (60 * KIB)
/* Damage loses the rest of a zstd frame, so frames are kept short. */
#define FRAME_SIZE (8 * MIB)
#define COMPRESSION_ZSTD 1

struct writer {
    struct writer_options options;
    struct metadata *metadata;
    struct file_header header;
    uint64_t written;
    int failure;
    bool has_feature_record[FEATURE_LIMIT];
    byte_vec out;

    ZSTD_CCtx *zstd;
    byte_vec to_pack;
    uint64_t frame_size, total_unpacked, total_packed;
};

static void pack_step(struct writer *writer, ZSTD_inBuffer in)
{
    writer->frame_size += in.size;
    writer->total_unpacked += in.size;
    ZSTD_EndDirective mode = writer->frame_size >= FRAME_SIZE ? ZSTD_e_end : ZSTD_e_flush;
    if (mode == ZSTD_e_end)
        writer->frame_size = 0;

    /* These records have no padding: it would become part of the zstd stream. */
    struct perf_event_header header = {.type = RECORD_COMPRESSED};
    for (size_t left = 1; left && !writer->failure;) {
        vec_reserve(&writer->out, sizeof header + PACKED_RECORD_SIZE);
        uint8_t *record = writer->out.items + writer->out.count;
        ZSTD_outBuffer out = {.dst = record + sizeof header, .size = PACKED_RECORD_SIZE};
        left = ZSTD_compressStream2(writer->zstd, &out, &in, mode);
        if (ZSTD_isError(left))
            writer->failure = ENOMEM;
        header.size = (uint16_t)(sizeof header + out.pos);
        memcpy(record, &header, sizeof header);
        writer->out.count += header.size;
        writer->total_packed += header.size;
    }
}

static void pack_waiting(struct writer *writer)
{
    if (writer->to_pack.count)
        pack_step(writer,
                  (ZSTD_inBuffer){.src = writer->to_pack.items, .size = writer->to_pack.count});
    writer->to_pack.count = 0;
}

void writer_add(struct writer *writer, const void *records, size_t size)
{
    if (!writer->zstd) {
        pack_bytes(&writer->out, records, size);
        return;
    }
    /* Steps end between records, so that a reader can start again at any frame. */
    for (struct cursor cursor = cursor_over(records, size); cursor.left;) {
        struct perf_event_header header;
        memcpy(&header, cursor.next, sizeof header);
        pack_bytes(&writer->to_pack, cursor_take(&cursor, header.size), header.size);
        if (writer->to_pack.count >= PACK_STEP)
            pack_waiting(writer);
    }
}

void writer_add_plain(struct writer *writer, const void *records, size_t size)
{
    pack_waiting(writer);
    pack_bytes(&writer->out, records, size);
}

void writer_add_extension(struct writer *writer, enum extension_kind kind, struct bytes content)
{
    pack_waiting(writer);
    extension_pack(&writer->out, kind, content);
}

void writer_end_round(struct writer *writer)
{
    struct perf_event_header round = {.type = RECORD_FINISHED_ROUND, .size = sizeof round};
    writer_add_plain(writer, &round, sizeof round);
}

static void store_compression(struct writer *writer)
{
    byte_vec content = {0};
    pack_u32(&content, 0); /* the version */
    pack_u32(&content, COMPRESSION_ZSTD);
    pack_u32(&content, (uint32_t)writer->options.compression_level);
    pack_u32(&content, (uint32_t)(writer->total_unpacked / MAX(writer->total_packed, 1)));
    pack_u32(&content, STATED_UNPACK_LIMIT);
    feature_store(writer->metadata, FEATURE_COMPRESSED, &content);
}

static void start_file(struct writer *writer)
{
    byte_vec *out = &writer->out;
    struct file_header *header = &writer->header;
    pack_zeros(out, sizeof *header);
    struct file_section ids = {.offset = out->count};
    vec_for_each (event, &writer->metadata->events)
        pack_bytes(out, (*event)->ids.items, (*event)->ids.count * 8);

    header->attrs.offset = out->count;
    vec_for_each (event, &writer->metadata->events) {
        ids =
            (struct file_section){.offset = ids.offset + ids.size, .size = (*event)->ids.count * 8};
        attr_pack(out, &(*event)->attr);
        pack_bytes(out, &ids, sizeof ids);
    }
    header->attrs.size = out->count - header->attrs.offset;
    header->attr_entry_size = WRITTEN_ATTR_SIZE + sizeof ids;
    header->data.offset = out->count;
    header->size = sizeof *header;
    memcpy(out->items, header, sizeof *header);
}

static void pack_pipe_feature(byte_vec *out, uint64_t id, struct bytes content)
{
    size_t start = record_begin(out, RECORD_FEATURE, 0);
    pack_u64(out, id);
    pack_bytes(out, content.data, content.size);
    record_end(out, start);
}

static void start_pipe(struct writer *writer)
{
    byte_vec *out = &writer->out;
    const struct bytes *features = writer->metadata->features;
    pack_u64(out, FILE_MAGIC);
    pack_u64(out, PIPE_HEADER_SIZE);
    vec_for_each (event, &writer->metadata->events) {
        size_t start = record_begin(out, RECORD_ATTR, 0);
        attr_pack(out, &(*event)->attr);
        pack_bytes(out, (*event)->ids.items, (*event)->ids.count * 8);
        if (!record_end(out, start))
            writer->failure = E2BIG;
    }
    for (unsigned id = FEATURE_HOSTNAME; id < FEATURE_END_OF_PIPE; id++)
        if (features[id].data)
            pack_pipe_feature(out, id, features[id]);
    pack_pipe_feature(out, FEATURE_END_OF_PIPE, (struct bytes){0});

    struct bytes tracing = features[FEATURE_TRACING_DATA];
    if (tracing.size) {
        size_t start = record_begin(out, RECORD_TRACING_DATA, 0);
        pack_u32(out, (uint32_t)ALIGN_UP(tracing.size, 8));
        record_end(out, start);
        pack_bytes(out, tracing.data, tracing.size);
        pack_padding(out, start, 8);
    }
}

struct writer *writer_open(struct metadata *metadata, const struct writer_options *options)
{
    struct writer *writer = xcalloc(1, sizeof *writer);
    writer->options = *options;
    writer->metadata = metadata;
    writer->header.magic = FILE_MAGIC;
    if (options->compression_level) {
        writer->zstd = allocated(ZSTD_createCCtx());
        ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, options->compression_level);
        store_compression(writer);
    }
    feature_store_events(metadata);
    (metadata->is_pipe ? start_pipe : start_file)(writer);
    return writer;
}

void writer_add_features(struct writer *writer)
{
    for (uint64_t id = 0; id < FEATURE_LIMIT && !writer->metadata->is_pipe; id++) {
        struct bytes feature = writer->metadata->features[id];
        if (!feature.data || writer->has_feature_record[id])
            continue;
        writer->has_feature_record[id] = true;
        byte_vec content = {0};
        pack_u64(&content, id);
        pack_bytes(&content, feature.data, feature.size);
        writer_add_extension(writer, EXTENSION_FEATURE, packed(&content));
        vec_free(&content);
    }
}

void writer_start_run(struct writer *writer)
{
    writer_add_extension(writer, EXTENSION_RUN_START, (struct bytes){0});
    writer_add_features(writer);
}

/* The header follows the bytes that it vouches for. */
static bool write_out(struct writer *writer, struct error *error)
{
    int fd = writer->options.fd;
    if (!writer->failure && writer->out.count) {
        if (!write_all(fd, writer->out.items, writer->out.count) ||
            (!writer->metadata->is_pipe &&
             !pwrite_all(fd, &writer->header, sizeof writer->header, 0)))
            writer->failure = errno;
        else
            writer->written += writer->out.count;
    }
    writer->out.count = 0;
    errno = writer->failure;
    if (errno == E2BIG)
        return fail(error, "the pipe format has no room for so many CPUs and threads: "
                           "record to a file");
    return !errno || fail_errno(error, "cannot write %s", writer->options.name);
}

bool writer_flush(struct writer *writer, struct error *error)
{
    pack_waiting(writer);
    writer->header.data.size = writer_size(writer) - writer->header.data.offset;
    return write_out(writer, error);
}

static void pack_feature_sections(struct writer *writer)
{
    const struct bytes *features = writer->metadata->features;
    struct file_section section = {.offset = writer->written};
    for (unsigned id = 0; id < FEATURE_LIMIT; id++)
        section.offset += features[id].data ? sizeof section : 0;
    for (unsigned id = 0; id < FEATURE_LIMIT; id++) {
        if (features[id].data) {
            section = (struct file_section){.offset = section.offset + section.size,
                                            .size = features[id].size};
            pack_bytes(&writer->out, &section, sizeof section);
            writer->header.features[id / 64] |= BIT(id % 64);
        }
    }
    for (unsigned id = 0; id < FEATURE_LIMIT; id++)
        pack_bytes(&writer->out, features[id].data, features[id].size);
}

bool writer_finish(struct writer *writer, struct error *error)
{
    writer_add_extension(writer, EXTENSION_RUN_END, (struct bytes){0});
    if (!writer_flush(writer, error))
        return false;
    if (writer->metadata->is_pipe)
        return true;
    if (writer->zstd)
        store_compression(writer);
    feature_store_binaries(writer->metadata);
    pack_feature_sections(writer);
    return write_out(writer, error);
}

void writer_free(struct writer *writer)
{
    if (!writer)
        return;
    ZSTD_freeCCtx(writer->zstd);
    vec_free(&writer->out);
    vec_free(&writer->to_pack);
    free(writer);
}

uint64_t writer_size(const struct writer *writer)
{
    return writer->written + writer->out.count;
}

size_t writer_backlog(const struct writer *writer)
{
    return writer->out.count + writer->to_pack.count;
}
