#include "perfdata/header.h"

#include "perfdata/feature.h"

#define EVENT_UPDATE_NAME 2
#define EVENT_TYPE_NAME_SIZE 64
#define EVENT_LIMIT 65536

static bool has_prefix(struct bytes file, const char *prefix)
{
    return file.size >= strlen(prefix) && memcmp(file.data, prefix, strlen(prefix)) == 0;
}

static bool explain_foreign(struct bytes file, const char *name, struct error *error)
{
    static const struct {
        const char *magic, *advice;
    } formats[] = {
        {"\177ELF", "It is a program or a library: record it with 'uncork record -- PROGRAM'."},
        {"\3757zXZ", "It is compressed with xz: unpack it first."},
        {"BZh", "It is compressed with bzip2: unpack it first."},
        {"PK\3\4", "It is a zip archive: unpack it first."},
        {"\027\010\104tracing", "It is trace-cmd's: read it with 'trace-cmd report'."},
        {"version https://git-lfs", "It is a Git LFS pointer: fetch it with 'git lfs pull'."},
        {"", "Make one with 'uncork record -- COMMAND'."},
    };
    if (!file.size)
        return fail(error,
                    "%s is empty: whatever made it stopped before writing anything.\n"
                    "Record again with 'uncork record -- COMMAND'.",
                    name);
    size_t i = 0;
    while (!has_prefix(file, formats[i].magic))
        i++;
    return fail(error, "%s is not a perf.data recording.\n%s", name, formats[i].advice);
}

static bool recognise(struct bytes file, bool *swapped)
{
    size_t size = MIN(file.size, 8);
    if (!size)
        return false;
    if (memcmp(file.data, OLDEST_FILE_MAGIC, size) == 0) {
        struct cursor cursor = cursor_over(file.data + size, file.size - size);
        *swapped = cursor_u64(&cursor) > UINT32_MAX;
        return true;
    }
    *swapped = memcmp(file.data, &(uint64_t){bswap_64(FILE_MAGIC)}, size) == 0;
    return *swapped || memcmp(file.data, &(uint64_t){FILE_MAGIC}, size) == 0;
}

static struct file_section take_section(struct cursor *cursor)
{
    uint64_t offset = cursor_u64(cursor);
    return (struct file_section){.offset = offset, .size = cursor_u64(cursor)};
}

static struct cursor open_section(struct cursor file, struct file_section section)
{
    cursor_take(&file, section.offset);
    struct bytes content = cursor_bytes(&file, section.size);
    return (struct cursor){
        .next = content.data, .left = content.size, .swapped = file.swapped, .failed = file.failed};
}

/* The bits are in words of the writer's size, which only the ever-present host name gives away. */
static void take_feature_bits(struct cursor *cursor, uint64_t *bits)
{
    struct cursor as_halves = *cursor;
    for (size_t i = 0; i < FEATURE_LIMIT / 64; i++)
        bits[i] = cursor_u64(cursor);
    if (!cursor->swapped || bits[0] & BIT(FEATURE_HOSTNAME) ||
        !(bits[0] >> 32 & BIT(FEATURE_HOSTNAME)))
        return;
    for (size_t i = 0; i < FEATURE_LIMIT / 64; i++) {
        bits[i] = cursor_u32(&as_halves);
        bits[i] |= (uint64_t)cursor_u32(&as_halves) << 32;
    }
}

static bool add_event(struct metadata *metadata, struct bytes stored_attr, struct cursor ids)
{
    if (stored_attr.size < PERF_ATTR_SIZE_VER0 || metadata->events.count == EVENT_LIMIT)
        return false;
    struct perf_event_attr attr = attr_load(stored_attr, metadata->swapped);
    struct recorded_event *event = metadata_add_event(metadata, &attr, NULL);
    while (ids.left >= 8)
        metadata_add_id(metadata, event, cursor_u64(&ids));
    return !ids.failed;
}

static bool load_attrs(struct metadata *metadata, struct cursor file)
{
    struct cursor attrs = open_section(file, metadata->header.attrs);
    uint64_t attr_size = metadata->header.attr_entry_size - sizeof(struct file_section);
    for (uint64_t id_bytes = 0; attrs.left;) {
        struct bytes attr = cursor_bytes(&attrs, attr_size);
        struct cursor ids = open_section(file, take_section(&attrs));
        id_bytes += ids.left;
        if (id_bytes > file.left || !add_event(metadata, attr, ids))
            return false;
    }
    return !attrs.failed && metadata->events.count;
}

/* Old recordings name their tracepoints in a table of config and name. */
static void load_event_type(struct metadata *metadata, struct cursor *cursor)
{
    uint64_t config = cursor_u64(cursor);
    struct bytes field = cursor_bytes(cursor, MIN(cursor->left, EVENT_TYPE_NAME_SIZE));
    if (field.size)
        map_put_pointer(&metadata->tracepoint_names, config,
                        arena_strndup(&metadata->arena, (const char *)field.data, field.size));
}

static void load_features(struct metadata *metadata, struct cursor file, struct file_layout *layout)
{
    struct cursor table = file;
    cursor_take(&table, layout->records.offset + layout->records.size);
    uint64_t total = 0;
    for (unsigned id = 0; id < FEATURE_LIMIT; id++) {
        if (!(metadata->header.features[id / 64] & BIT(id % 64)))
            continue;
        struct cursor content = open_section(file, take_section(&table));
        total += content.left;
        if (table.failed || content.failed)
            layout->is_cut = true;
        else if (total > file.left ||
                 !feature_load(metadata, id, (struct bytes){content.next, content.left}))
            layout->has_damaged_features = true;
    }
}

static void locate_records(struct metadata *metadata, struct cursor file,
                           struct file_layout *layout)
{
    struct file_section data = metadata->header.data;
    uint64_t offset = MIN(data.offset, file.left);
    uint64_t rest = file.left - offset;
    layout->is_unfinished = data.size == 0;
    layout->is_cut = data.size > rest;
    layout->records =
        (struct file_section){.offset = offset, .size = data.size ? MIN(data.size, rest) : rest};
    if (!layout->is_unfinished && !layout->is_cut)
        load_features(metadata, file, layout);
}

bool header_load(struct bytes bytes, const char *name, struct metadata *metadata,
                 struct file_layout *layout, struct error *error)
{
    if (!recognise(bytes, &metadata->swapped))
        return explain_foreign(bytes, name, error);

    struct cursor file = {.next = bytes.data, .left = bytes.size, .swapped = metadata->swapped};
    struct cursor cursor = file;
    struct file_header *header = &metadata->header;
    header->magic = cursor_u64(&cursor);
    header->size = cursor_u64(&cursor);
    metadata->is_pipe = header->size == PIPE_HEADER_SIZE;
    if (metadata->is_pipe) {
        layout->records =
            (struct file_section){.offset = header->size, .size = bytes.size - header->size};
        return true;
    }

    header->attr_entry_size = cursor_u64(&cursor);
    header->attrs = take_section(&cursor);
    header->data = take_section(&cursor);
    header->event_types = take_section(&cursor);
    if (header->size >= sizeof *header)
        take_feature_bits(&cursor, header->features);
    if (cursor.failed || !load_attrs(metadata, file))
        return metadata->events.count == EVENT_LIMIT
                   ? fail(error, "%s is past a limit: it has over 65,536 events", name)
                   : fail(error,
                          "%s is cut short or damaged in its header, so no record in it can be "
                          "read.\nCopy it again from where it was made, or record again.",
                          name);

    for (struct cursor types = open_section(file, header->event_types); types.left;)
        load_event_type(metadata, &types);
    locate_records(metadata, file, layout);
    return true;
}

static bool load_attr_record(struct metadata *metadata, struct cursor body)
{
    struct cursor ahead = body;
    cursor_u32(&ahead);
    struct bytes attr = cursor_bytes(&body, cursor_u32(&ahead) ?: PERF_ATTR_SIZE_VER0);
    return add_event(metadata, attr, body);
}

bool header_has_record_type(uint32_t type)
{
    return type == RECORD_ATTR || type == RECORD_EVENT_TYPE || type == RECORD_TRACING_DATA ||
           type == RECORD_BUILD_ID || type == RECORD_EVENT_UPDATE || type == RECORD_FEATURE;
}

bool header_load_record(struct metadata *metadata, const struct perf_event_header *header,
                        struct bytes payload)
{
    struct cursor body = record_body(header);
    body.swapped = metadata->swapped;
    switch (header->type) {
    case RECORD_ATTR:
        return load_attr_record(metadata, body);
    case RECORD_EVENT_TYPE:
        load_event_type(metadata, &body);
        return true;
    case RECORD_TRACING_DATA:
        return feature_load(metadata, FEATURE_TRACING_DATA, payload);
    case RECORD_BUILD_ID:
        return feature_load_binary(metadata, header->misc, body);
    case RECORD_EVENT_UPDATE: {
        uint64_t kind = cursor_u64(&body);
        struct recorded_event *event = metadata_event_by_id(metadata, cursor_u64(&body));
        if (event && kind == EVENT_UPDATE_NAME)
            metadata_name_event(metadata, event, cursor_text(&body));
        return true;
    }
    case RECORD_FEATURE: {
        uint64_t id = cursor_u64(&body);
        /* The mark that ends the features is empty, and its id differs between versions. */
        bool is_mark = !body.left && id > FEATURE_STAT;
        return is_mark || feature_load(metadata, id, cursor_bytes(&body, body.left));
    }
    default:
        return true;
    }
}
