#include "perfdata/extension.h"

#include "perfdata/feature.h"

#define EXTENSION_MAGIC "\0uncork\0"
#define EXTENSION_MAGIC_SIZE 8
#define PART_SIZE_LIMIT (56 * KIB)

static uint16_t latest_version(uint16_t kind)
{
    return kind == EXTENSION_NAMES ? NAMES_VERSION : 1;
}

void extension_pack(byte_vec *out, enum extension_kind kind, struct bytes content)
{
    size_t done = 0;
    do {
        size_t part = MIN(content.size - done, PART_SIZE_LIMIT);
        size_t start = record_begin(out, RECORD_EVENT_TYPE, 0);
        pack_bytes(out, EXTENSION_MAGIC, EXTENSION_MAGIC_SIZE);
        pack_u16(out, kind);
        pack_u16(out, latest_version(kind));
        pack_u32(out, (uint32_t)content.size);
        pack_u32(out, (uint32_t)done);
        pack_u32(out, (uint32_t)part);
        if (part)
            pack_bytes(out, content.data + done, part);
        record_end(out, start);
        done += part;
    } while (done < content.size);
}

bool is_extension_record(const struct perf_event_header *header)
{
    return header->type == RECORD_EVENT_TYPE &&
           header->size >= sizeof *header + EXTENSION_MAGIC_SIZE &&
           memcmp(header + 1, EXTENSION_MAGIC, EXTENSION_MAGIC_SIZE) == 0;
}

bool is_run_start(const struct perf_event_header *header)
{
    struct cursor body = record_body(header);
    cursor_take(&body, EXTENSION_MAGIC_SIZE);
    uint16_t kind = cursor_u16(&body);
    return is_extension_record(header) &&
           (kind == EXTENSION_RUN_START || bswap_16(kind) == EXTENSION_RUN_START);
}

struct bytes extension_content(const struct perf_event_header *header, enum extension_kind kind)
{
    struct cursor body = record_body(header);
    cursor_take(&body, EXTENSION_MAGIC_SIZE);
    if (!is_extension_record(header) || cursor_u16(&body) != kind ||
        cursor_u16(&body) != latest_version(kind))
        return (struct bytes){0};
    uint32_t total = cursor_u32(&body);
    cursor_u32(&body); /* the offset */
    return cursor_u32(&body) == total ? cursor_bytes(&body, total) : (struct bytes){0};
}

static void load_message(struct metadata *metadata, uint16_t kind, uint16_t version,
                         struct bytes content)
{
    struct cursor cursor = {
        .next = content.data, .left = content.size, .swapped = metadata->swapped};
    if (kind == EXTENSION_RUN_START || kind == EXTENSION_RUN_END) {
        metadata->is_own = true;
        metadata->finished = kind == EXTENSION_RUN_END;
    } else if (kind == EXTENSION_FEATURE) {
        /* The sections at the end of a finished file are the later word. */
        uint64_t id = cursor_u64(&cursor);
        if (id < FEATURE_LIMIT && !metadata->features[id].data)
            feature_load(metadata, id, cursor_bytes(&cursor, cursor.left));
    } else if (kind == EXTENSION_NAMES && content.size) {
        content.data = arena_copy(&metadata->arena, content.data, content.size);
        vec_push(&metadata->name_tables,
                 (struct stored_names){.bytes = content, .version = version});
    } else if (kind == EXTENSION_REGIONS && content.size) {
        content.data = arena_copy(&metadata->arena, content.data, content.size);
        vec_push(&metadata->region_logs, content);
    } else if (kind == EXTENSION_HEAP && content.size) {
        content.data = arena_copy(&metadata->arena, content.data, content.size);
        vec_push(&metadata->heap_logs, content);
    } else if (kind == EXTENSION_UNSAMPLED && content.size) {
        content.data = arena_copy(&metadata->arena, content.data, content.size);
        vec_push(&metadata->unsampled_logs, content);
    } else if (kind == EXTENSION_COMMANDS && content.size) {
        content.data = arena_copy(&metadata->arena, content.data, content.size);
        vec_push(&metadata->command_logs, content);
    } else if (kind == EXTENSION_BLAME && content.size) {
        content.data = arena_copy(&metadata->arena, content.data, content.size);
        vec_push(&metadata->blame_logs, content);
    } else if (kind == EXTENSION_WARNING && content.size &&
               metadata->warnings.values.count < WARNING_LIMIT) {
        intern(&metadata->warnings, content.data, content.size);
    } else if (kind == EXTENSION_NOTICE && content.size &&
               metadata->notices.values.count < WARNING_LIMIT) {
        intern(&metadata->notices, content.data, content.size);
    } else if (kind == EXTENSION_DURATION) {
        metadata->duration += cursor_u64(&cursor);
    }
}

void extension_load(struct extension_reader *reader, struct metadata *metadata,
                    const struct perf_event_header *header)
{
    struct cursor body = record_body(header);
    body.swapped = metadata->swapped;
    cursor_take(&body, EXTENSION_MAGIC_SIZE);
    uint16_t kind = cursor_u16(&body);
    uint16_t version = cursor_u16(&body);
    if (version > latest_version(kind)) {
        reader->met_newer_version = true;
        return;
    }
    uint32_t total = cursor_u32(&body);
    uint32_t offset = cursor_u32(&body);
    struct bytes part = cursor_bytes(&body, cursor_u32(&body));

    if (offset == 0)
        reader->message.count = 0;
    /* A message that lost a part to damage is dropped. */
    if (body.failed || offset != reader->message.count)
        return;
    pack_bytes(&reader->message, part.data, part.size);
    if (reader->message.count == total)
        load_message(metadata, kind, version, packed(&reader->message));
}
