#include "perfdata/metadata.h"

#include "base/cursor.h"
#include "base/text.h"
#include "perfdata/event_name.h"
#include "records/sample.h"

#include <event-parse.h>

struct recorded_event *metadata_add_event(struct metadata *metadata,
                                          const struct perf_event_attr *attr, const char *name)
{
    struct recorded_event *event = arena_alloc(&metadata->arena, sizeof *event);
    event->attr = *attr;
    event->layout = sample_layout_of(attr);
    event->name_is_derived = !name;
    event->name =
        name ? arena_strdup(&metadata->arena, name) : derive_event_name(attr, &metadata->arena);
    event->index = event->leader = (uint32_t)metadata->events.count;
    vec_push(&metadata->events, event);
    return event;
}

void metadata_add_id(struct metadata *metadata, struct recorded_event *event, uint64_t id)
{
    vec_push(&event->ids, id);
    map_put_pointer(&metadata->events_by_id, id, event);
}

/* Where the first binary with that path is, or belongs. Keys that collide take the next free one.
 */
static uint64_t key_of_path(const struct metadata *metadata, const char *path)
{
    for (uint64_t key = hash_bytes(path, strlen(path));; key++) {
        uint64_t number = map_get(&metadata->binaries_by_path, key).number;
        if (!number || text_equal(metadata->binaries.items[number - 1].path, path))
            return key;
    }
}

void metadata_add_binary(struct metadata *metadata, struct recorded_binary binary)
{
    byte_vec identity = {0};
    pack_text(&identity, binary.path);
    pack_bytes(&identity, binary.build_id.bytes, binary.build_id.size);
    uint32_t index = intern(&metadata->binary_keys, identity.items, identity.count);
    vec_free(&identity);
    if (index < metadata->binaries.count)
        return;
    binary.path = interned(&metadata->binary_keys, index);
    vec_push(&metadata->binaries, binary);
    uint64_t key = key_of_path(metadata, binary.path);
    if (!map_get(&metadata->binaries_by_path, key).number)
        map_put_number(&metadata->binaries_by_path, key, index + 1);
}

struct build_id metadata_build_id(const struct metadata *metadata, const char *path)
{
    uint64_t number = map_get(&metadata->binaries_by_path, key_of_path(metadata, path)).number;
    return number ? metadata->binaries.items[number - 1].build_id : (struct build_id){0};
}

void metadata_name_event(struct metadata *metadata, struct recorded_event *event, const char *name)
{
    if (!*name)
        return;
    event->name = arena_strdup(&metadata->arena, name);
    event->name_is_derived = false;
}

struct recorded_event *metadata_event_of(const struct metadata *metadata,
                                         const struct perf_event_header *header)
{
    if (!metadata->events.count)
        return NULL;
    struct recorded_event *first = metadata->events.items[0];
    const uint64_t *id = metadata->events.count > 1 ? record_event_id(&first->attr, header) : NULL;
    /* Records that a tool made up have no id. */
    return id && *id ? metadata_event_by_id(metadata, *id) : first;
}

void metadata_copy(struct metadata *to, const struct metadata *from)
{
    vec_for_each (entry, &from->events) {
        const struct recorded_event *event = *entry;
        struct recorded_event *copy = metadata_add_event(to, &event->attr, event->name);
        copy->leader = event->leader;
        copy->group_size = event->group_size;
        copy->group_name = event->group_name ? arena_strdup(&to->arena, event->group_name) : NULL;
        vec_for_each (id, &event->ids)
            metadata_add_id(to, copy, *id);
    }
    for (size_t id = 0; id < FEATURE_LIMIT; id++) {
        struct bytes content = from->features[id];
        if (content.data) /* with the spare byte that makes an empty one present */
            to->features[id] = (struct bytes){
                arena_copy(&to->arena, content.data, content.size + 1), content.size};
    }
}

void metadata_free(struct metadata *metadata)
{
    vec_for_each (event, &metadata->events)
        vec_free(&(*event)->ids);
    vec_free(&metadata->events);
    map_free(&metadata->events_by_id);
    map_free(&metadata->tracepoint_names);
    vec_free(&metadata->binaries);
    interner_free(&metadata->binary_keys);
    map_free(&metadata->binaries_by_path);
    vec_free(&metadata->name_tables);
    vec_free(&metadata->region_logs);
    interner_free(&metadata->warnings);
    interner_free(&metadata->notices);
    vec_free(&metadata->unsampled_logs);
    vec_free(&metadata->command_logs);
    vec_free(&metadata->heap_logs);
    vec_free(&metadata->blame_logs);
    if (metadata->tracepoints) {
        tep_unload_plugins(metadata->tracepoint_plugins, metadata->tracepoints);
        tep_free(metadata->tracepoints);
    }
    arena_free(&metadata->arena);
    *metadata = (struct metadata){0};
}
