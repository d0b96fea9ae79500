#include "perfdata/feature.h"

#include "base/secrets.h"
#include "base/text.h"
#include "records/swap.h"

#define TEXT_ALIGNMENT 64
#define BUILD_ID_FIELD_SIZE 24
#define BUILD_ID_HAS_SIZE BIT(15)
#define UNNAMED_GROUP "{anon_group}"

struct perf_event_attr attr_load(struct bytes stored, bool swapped)
{
    struct perf_event_attr attr = {0};
    if (stored.size)
        memcpy(&attr, stored.data, MIN(stored.size, sizeof attr));
    if (swapped)
        swap_attr(&attr);
    return attr;
}

void attr_pack(byte_vec *out, const struct perf_event_attr *attr)
{
    struct perf_event_attr written = *attr;
    written.size = WRITTEN_ATTR_SIZE;
    pack_bytes(out, &written, WRITTEN_ATTR_SIZE);
}

struct cursor feature_cursor(const struct metadata *metadata, enum feature id)
{
    struct bytes content = metadata->features[id];
    return (struct cursor){
        .next = content.data, .left = content.size, .swapped = metadata->swapped};
}

const char *feature_take_text(struct cursor *cursor)
{
    struct bytes field = cursor_bytes(cursor, cursor_u32(cursor));
    return field.size && memchr(field.data, 0, field.size) ? (const char *)field.data : "";
}

const char *feature_text(const struct metadata *metadata, enum feature id)
{
    struct cursor cursor = feature_cursor(metadata, id);
    return feature_take_text(&cursor);
}

void feature_pack_text(byte_vec *out, const char *text)
{
    pack_u32(out, (uint32_t)ALIGN_UP(strlen(text) + 1, TEXT_ALIGNMENT));
    size_t start = out->count;
    pack_text(out, text);
    pack_padding(out, start, TEXT_ALIGNMENT);
}

static void load_event_names(struct metadata *metadata, struct cursor *cursor)
{
    uint32_t count = cursor_u32(cursor);
    uint32_t attr_size = cursor_u32(cursor);
    for (uint32_t i = 0; i < count && !cursor->failed; i++) {
        cursor_take(cursor, attr_size);
        uint32_t id_count = cursor_u32(cursor);
        const char *name = feature_take_text(cursor);
        cursor_take_array(cursor, id_count, 8);
        if (i < metadata->events.count)
            metadata_name_event(metadata, metadata->events.items[i], name);
    }
}

static void load_groups(struct metadata *metadata, struct cursor *cursor)
{
    uint64_t grouped = 0;
    for (uint32_t count = cursor_u32(cursor); count && !cursor->failed; count--) {
        const char *name = feature_take_text(cursor);
        uint32_t first = cursor_u32(cursor);
        uint32_t size = cursor_u32(cursor);
        grouped += size;
        if (!size || MAX((uint64_t)first + size, grouped) > metadata->events.count) {
            cursor_fail(cursor);
            return;
        }
        struct recorded_event **members = metadata->events.items + first;
        members[0]->group_size = size;
        members[0]->group_name = text_equal(name, UNNAMED_GROUP) ? NULL : name;
        for (uint32_t i = 0; i < size; i++)
            members[i]->leader = first;
    }
}

bool feature_load_binary(struct metadata *metadata, uint16_t misc, struct cursor body)
{
    struct recorded_binary binary = {.cpu_mode = record_cpu_mode(misc)};
    cursor_u32(&body); /* a guest's pid */
    const uint8_t *id = cursor_take(&body, BUILD_ID_FIELD_SIZE);
    binary.path = cursor_text(&body);
    if (body.failed)
        return false;
    size_t room = sizeof binary.build_id.bytes;
    binary.build_id = build_id_from(id, misc & BUILD_ID_HAS_SIZE ? id[room] : room);
    metadata_add_binary(metadata, binary);
    return true;
}

static void load_binaries(struct metadata *metadata, struct cursor *cursor)
{
    while (cursor->left) {
        cursor_u32(cursor);
        uint16_t misc = cursor_u16(cursor);
        struct bytes body = cursor_bytes(cursor, cursor_u16(cursor) - (uint64_t)8);
        if (!feature_load_binary(metadata, misc, cursor_over(body.data, body.size)))
            cursor_fail(cursor);
    }
}

static void keep(struct metadata *metadata, uint64_t id, struct bytes content)
{
    uint8_t *copy = arena_alloc(&metadata->arena, content.size + 1);
    if (content.size)
        memcpy(copy, content.data, content.size);
    metadata->features[id] = (struct bytes){copy, content.size};
}

/* uncork stores none, but perf does. Each word keeps its room, which a mask may not quite fit in.
 */
static void mask_command_line(struct cursor words)
{
    char *before = xstrdup("");
    for (uint32_t count = cursor_u32(&words); count && !words.failed; count--) {
        struct bytes room = cursor_bytes(&words, cursor_u32(&words));
        if (!room.size || !memchr(room.data, 0, room.size))
            continue;
        char *word = (char *)room.data;
        char *masked = mask_secrets(word, before);
        free(before);
        before = xstrdup(word);
        strncpy(word, masked, room.size - 1);
        word[room.size - 1] = 0;
        free(masked);
    }
    free(before);
}

bool feature_load(struct metadata *metadata, uint64_t id, struct bytes content)
{
    if (id >= FEATURE_LIMIT)
        return true;
    keep(metadata, id, content);
    struct cursor cursor = feature_cursor(metadata, id);
    if (id == FEATURE_EVENT_DESCRIPTION)
        load_event_names(metadata, &cursor);
    else if (id == FEATURE_GROUPS)
        load_groups(metadata, &cursor);
    else if (id == FEATURE_BUILD_ID)
        load_binaries(metadata, &cursor);
    else if (id == FEATURE_COMMAND_LINE)
        mask_command_line(cursor);
    return !cursor.failed;
}

void feature_store(struct metadata *metadata, enum feature id, byte_vec *content)
{
    keep(metadata, id, packed(content));
    vec_free(content);
}

void feature_store_text(struct metadata *metadata, enum feature id, const char *text)
{
    byte_vec content = {0};
    feature_pack_text(&content, text);
    feature_store(metadata, id, &content);
}

static void store_groups(struct metadata *metadata)
{
    byte_vec content = {0};
    uint32_t count = 0;
    vec_for_each (event, &metadata->events)
        count += (*event)->group_size > 1;
    if (!count)
        return;
    pack_u32(&content, count);
    vec_for_each (event, &metadata->events) {
        if ((*event)->group_size > 1) {
            feature_pack_text(&content, (*event)->group_name ?: UNNAMED_GROUP);
            pack_u32(&content, (*event)->index);
            pack_u32(&content, (*event)->group_size);
        }
    }
    feature_store(metadata, FEATURE_GROUPS, &content);
}

void feature_store_events(struct metadata *metadata)
{
    byte_vec content = {0};
    pack_u32(&content, (uint32_t)metadata->events.count);
    pack_u32(&content, WRITTEN_ATTR_SIZE);
    vec_for_each (event, &metadata->events) {
        /* A pipe has the ids with its attrs, and little room for a feature. */
        size_t id_count = metadata->is_pipe ? 0 : (*event)->ids.count;
        attr_pack(&content, &(*event)->attr);
        pack_u32(&content, (uint32_t)id_count);
        feature_pack_text(&content, (*event)->name);
        pack_bytes(&content, (*event)->ids.items, id_count * 8);
    }
    feature_store(metadata, FEATURE_EVENT_DESCRIPTION, &content);
    store_groups(metadata);
}

void feature_store_binaries(struct metadata *metadata)
{
    byte_vec content = {0};
    vec_for_each (binary, &metadata->binaries) {
        size_t start = record_begin(&content, 0, binary->cpu_mode | BUILD_ID_HAS_SIZE);
        pack_u32(&content, UINT32_MAX); /* not a guest's */
        pack_bytes(&content, binary->build_id.bytes, sizeof binary->build_id.bytes);
        pack_bytes(&content, (uint8_t[4]){binary->build_id.size}, 4);
        pack_text(&content, binary->path);
        record_end(&content, start);
    }
    if (content.count)
        feature_store(metadata, FEATURE_BUILD_ID, &content);
    vec_free(&content);
}
