#include "regions/regions.h"

#include "base/text.h"
#include "perfdata/region_log.h"

#define NAME_LIMIT 256

static struct region_thread *thread_of(struct regions *regions, const struct region_step *step)
{
    uint64_t key = key_pair((uint32_t)step->pid, (uint32_t)step->tid);
    uint64_t number = map_get(&regions->threads_by_id, key).number;
    if (!number) {
        vec_push(&regions->threads, (struct region_thread){step->pid, step->tid});
        number = regions->threads.count;
        map_put_number(&regions->threads_by_id, key, number);
    }
    return &regions->threads.items[number - 1];
}

static uint64_t key_of(const struct region *parent, const char *name)
{
    return hash_bytes(name, strlen(name)) + (parent ? hash_u64(parent->index + 1) : 0);
}

const struct region *regions_child(const struct regions *regions, const struct region *parent,
                                   const char *name)
{
    /* Keys that collide take the next free one. */
    for (uint64_t key = key_of(parent, name);; key++) {
        const struct region *region = map_get(&regions->by_parent_and_name, key).pointer;
        if (!region || (region->parent == parent && text_equal(region->name, name)))
            return region;
    }
}

const struct region *regions_add(struct regions *regions, const struct region *parent,
                                 const char *name)
{
    name = intern_text(&regions->names, name);
    struct region *region = arena_alloc(&regions->arena, sizeof *region);
    *region = (struct region){
        .path = parent ? arena_printf(&regions->arena, "%s/%s", parent->path, name) : name,
        .name = name,
        .parent = parent,
        .index = (uint32_t)regions->all.count,
        .depth = parent ? parent->depth + 1 : 0};
    vec_push(&regions->all, region);
    uint64_t key = key_of(parent, name);
    while (map_get(&regions->by_parent_and_name, key).pointer)
        key++;
    map_put_pointer(&regions->by_parent_and_name, key, region);
    return region;
}

static const struct region *child_of(struct regions *regions, const struct region *parent,
                                     const char *name)
{
    return regions_child(regions, parent, name) ?: regions_add(regions, parent, name);
}

const struct region *regions_adopt(struct regions *regions, const struct region *foreign)
{
    return foreign ? child_of(regions, regions_adopt(regions, foreign->parent), foreign->name)
                   : NULL;
}

static bool take_step(struct regions *regions, const struct region_step *step)
{
    struct region_thread *thread = thread_of(regions, step);
    struct region_interval *open = thread->open ? &thread->intervals.items[thread->open - 1] : NULL;
    if (!step->name && open) {
        open->end = MAX(step->time, open->begin);
        thread->open = open->enclosing;
        return true;
    }
    const struct region *parent = open ? regions->all.items[open->region] : NULL;
    if (!step->name || strlen(step->name) > NAME_LIMIT ||
        (parent && parent->depth + 1 == REGION_DEPTH_LIMIT))
        return false;
    vec_push(&thread->intervals,
             (struct region_interval){step->time, REGION_NEVER_ENDED,
                                      child_of(regions, parent, step->name)->index, thread->open});
    thread->open = (uint32_t)thread->intervals.count;
    return true;
}

void regions_load(struct regions *regions, const struct metadata *metadata)
{
    while (regions->loaded < metadata->region_logs.count) {
        struct bytes message = metadata->region_logs.items[regions->loaded++];
        struct region_log_reader log = region_log_over(message);
        for (const struct region_step *step; (step = region_log_next(&log));)
            regions->is_damaged |= !take_step(regions, step);
        regions->is_damaged |= log.cursor.failed;
        vec_free(&log.names);
    }
}

const struct region *regions_find(const struct regions *regions, int32_t pid, int32_t tid,
                                  uint64_t time)
{
    uint64_t key = key_pair((uint32_t)pid, (uint32_t)tid);
    uint64_t number = map_get(&regions->threads_by_id, key).number;
    if (!number)
        return NULL;
    const struct region_thread *thread = &regions->threads.items[number - 1];
    for (size_t at = vec_rank(&thread->intervals, begin, time); at;) {
        const struct region_interval *interval = &thread->intervals.items[at - 1];
        if (time <= interval->end)
            return regions->all.items[interval->region];
        at = interval->enclosing;
    }
    return NULL;
}

void regions_free(struct regions *regions)
{
    vec_for_each (thread, &regions->threads)
        vec_free(&thread->intervals);
    vec_free(&regions->threads);
    vec_free(&regions->all);
    map_free(&regions->threads_by_id);
    map_free(&regions->by_parent_and_name);
    interner_free(&regions->names);
    arena_free(&regions->arena);
}

static bool path_ends_with(const struct region *region, const char *text, size_t length)
{
    size_t own = region ? strlen(region->name) : 0;
    if (!region || own > length || memcmp(text + length - own, region->name, own) != 0)
        return false;
    return own == length || (text[length - own - 1] == '/' &&
                             path_ends_with(region->parent, text, length - own - 1));
}

bool region_is_called(const struct region *region, const char *name)
{
    return path_ends_with(region, name, strlen(name));
}

bool region_is_within(const struct region *region, const char *name)
{
    return region && (region_is_called(region, name) || region_is_within(region->parent, name));
}

int region_compare(const struct region *a, const struct region *b)
{
    if (a->depth > b->depth)
        return region_compare(a->parent, b) ?: 1;
    if (a->depth < b->depth)
        return region_compare(a, b->parent) ?: -1;
    return a->parent == b->parent ? strcmp(a->name, b->name) : region_compare(a->parent, b->parent);
}
