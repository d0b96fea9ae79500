#include "stat/count_file.h"

#include "base/text.h"
#include "events/names.h"
#include "perfdata/feature.h"

static void skip_texts(struct cursor *cursor)
{
    for (uint32_t count = cursor_u32(cursor); count && !cursor->failed; count--)
        feature_take_text(cursor);
}

static void load_topology(const struct metadata *metadata, struct topology *topology)
{
    struct cursor cursor = feature_cursor(metadata, FEATURE_CPU_COUNT);
    uint32_t cpu_count = cursor_u32(&cursor);
    cursor = feature_cursor(metadata, FEATURE_CPU_TOPOLOGY);
    skip_texts(&cursor); /* the CPUs of each socket */
    skip_texts(&cursor); /* and of each core */
    for (size_t cpu = 0; cpu < MIN(cpu_count, CPU_LIMIT) && cursor.left; cpu++) {
        struct cpu_location *location = vec_slot(&topology->by_cpu, cpu);
        location->core = cursor_u32(&cursor);
        location->socket = cursor_u32(&cursor);
    }
    skip_texts(&cursor); /* and of each die */
    vec_for_each (location, &topology->by_cpu)
        location->die = cursor_u32(&cursor);

    cursor = feature_cursor(metadata, FEATURE_NUMA_TOPOLOGY);
    for (uint32_t count = cursor_u32(&cursor); count && !cursor.failed; count--) {
        uint32_t node = cursor_u32(&cursor);
        cursor_take(&cursor, 2 * sizeof(uint64_t)); /* its memory */
        topology_set_node(topology, node, feature_take_text(&cursor));
    }
}

static void load_events(struct count_reader *file, const struct metadata *metadata)
{
    while (file->events.all.count < metadata->events.count) {
        const struct recorded_event *recorded = metadata->events.items[file->events.all.count];
        struct event *event = event_list_add(&file->events, recorded->name, 0, 0);
        struct generic_event generic;
        event->attr = recorded->attr;
        event->tool = generic_event_find(event->name, &generic) ? generic.tool : TOOL_NONE;
        event->unsupported = true; /* until it has a count */

        /* The PMUs of a family each have the event, under one name. */
        struct event *previous = recorded->index ? event - 1 : NULL;
        if (previous && previous->attr.type != event->attr.type &&
            text_equal(previous->name, event->name)) {
            event->origin = previous->origin;
            previous->pmu = arena_printf(&file->events.arena, "type %u", previous->attr.type);
            event->pmu = arena_printf(&file->events.arena, "type %u", event->attr.type);
        }
    }
}

static void load_threads(struct count_reader *file, struct cursor *body)
{
    file->tids.count = 0;
    for (uint64_t count = cursor_u64(body); count && !body->failed; count--) {
        char name[THREAD_NAME_SIZE + 1] = "";
        vec_push(&file->tids, (pid_t)cursor_u64(body));
        cursor_copy(body, name, THREAD_NAME_SIZE);
        count_table_name_thread(file->table, vec_last(&file->tids), name);
    }
}

static void load_config(struct count_file_config *config, struct cursor *body)
{
    uint64_t values[CONFIG_CACHE_LEVEL] = {[CONFIG_AGGREGATION] = UINT64_MAX, [CONFIG_SCALE] = 1};
    bool has_cache_level = false;
    for (uint64_t count = cursor_u64(body); count && !body->failed; count--) {
        uint64_t tag = cursor_u64(body);
        uint64_t value = cursor_u64(body);
        has_cache_level |= tag == CONFIG_CACHE_LEVEL;
        if (tag < COUNT_OF(values))
            values[tag] = value;
    }
    *config = (struct count_file_config){.aggregation = PER_NOTHING,
                                         .interval_ms = values[CONFIG_INTERVAL],
                                         .unscaled = !values[CONFIG_SCALE]};
    for (enum aggregation kind = 0; kind <= PER_THREAD; kind++)
        if (stored_aggregation(kind, has_cache_level) == values[CONFIG_AGGREGATION])
            config->aggregation = kind;
}

static struct event *take_event(struct count_reader *file, struct cursor *body)
{
    const struct metadata *metadata = file->metadata;
    const struct recorded_event *recorded = metadata_event_by_id(metadata, cursor_u64(body));
    load_events(file, metadata);
    return recorded ? &file->events.all.items[recorded->index] : NULL;
}

static void load_update(struct count_reader *file, struct cursor *body)
{
    uint64_t kind = cursor_u64(body);
    struct event *event = take_event(file, body);
    if (event && kind == UPDATE_UNIT) {
        event->unit = arena_strdup(&file->events.arena, cursor_text(body));
    } else if (event && kind == UPDATE_NAME) {
        event->name = arena_strdup(&file->events.arena, cursor_text(body));
    } else if (event && kind == UPDATE_SCALE) {
        uint64_t bits = cursor_u64(body);
        memcpy(&event->scale, &bits, sizeof bits);
        if (!(event->scale > 1e-100 && event->scale < 1e100))
            cursor_fail(body);
    }
}

static void load_count(struct count_reader *file, struct cursor *body)
{
    struct event *event = take_event(file, body);
    int cpu = (int32_t)cursor_u32(body);
    uint32_t thread_position = cursor_u32(body);
    if (!event || cpu < -1 || cpu >= CPU_LIMIT || thread_position >= file->tids.count) {
        cursor_fail(body);
        return;
    }
    struct count count = {.event = (uint32_t)event_index(&file->events, event),
                          .cpu = cpu,
                          .tid = file->tids.items[thread_position]};
    count.value = cursor_u64(body);
    count.enabled = cursor_u64(body);
    count.running = cursor_u64(body);
    event->unsupported = false;
    vec_push(&file->counts.all, count);
}

static void load_record(struct count_reader *file, uint32_t type, struct cursor *body)
{
    switch (type) {
    case RECORD_THREAD_MAP:
        load_threads(file, body);
        break;
    case RECORD_STAT_CONFIG:
        load_config(&file->config, body);
        load_events(file, file->metadata);
        load_topology(file->metadata, &file->table->topology);
        break;
    case RECORD_EVENT_UPDATE:
        load_update(file, body);
        break;
    case RECORD_STAT:
        load_count(file, body);
        break;
    case RECORD_STAT_ROUND:
        cursor_u64(body); /* whether it is the last */
        file->counts.time_ns = file->counts.measured_ns = cursor_u64(body);
        break;
    default:
        break;
    }
}

enum count_reading count_reader_take(struct count_reader *file, const struct record *record,
                                     struct error *error)
{
    file->table->events = &file->events;
    if (file->has_whole_round)
        file->counts.all.count = 0;
    struct cursor body = record_body(record->header);
    body.swapped = file->metadata->swapped;
    load_record(file, record->header->type, &body);
    file->has_whole_round = record->header->type == RECORD_STAT_ROUND;
    if (!body.failed)
        return file->has_whole_round ? COUNTS_READ : COUNTS_NEED_MORE;
    error_set(error, 0, "%s is damaged: its %s record at offset %llu makes no sense", file->name,
              record_type_name(record->header->type), (unsigned long long)record->offset);
    return COUNTS_FAILED;
}

enum count_reading count_reader_next_round(struct count_reader *file, struct reader *reader,
                                           struct error *error)
{
    for (const struct record *record; (record = reader_next(reader));) {
        enum count_reading reading = count_reader_take(file, record, error);
        if (reading != COUNTS_NEED_MORE)
            return reading;
    }
    return reader_check(reader, error) ? COUNTS_AT_END : COUNTS_FAILED;
}

void count_reader_free(struct count_reader *file)
{
    vec_free(&file->tids);
    vec_free(&file->counts.all);
    event_list_free(&file->events);
}
