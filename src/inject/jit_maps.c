#include "inject/jit_maps.h"

#include "base/guarded_path.h"
#include "base/io.h"
#include "inject/jit_object.h"
#include "tasks/tasks.h"

#include <errno.h>
#include <sys/mman.h>

struct jit_process {
    uint64_t first_time; /* of any function */
    u64_vec starts;      /* rising */
};

static bool is_mmap(const struct record *record)
{
    return record->header->type == PERF_RECORD_MMAP || record->header->type == PERF_RECORD_MMAP2;
}

static void add_functions(struct jit_maps *maps, struct jit_process *process,
                          const struct record *dump, const struct jit_table *table,
                          const struct jit_object *object, const char *path)
{
    bool has_times = table->dump_has_times && has_dump_clock(&dump->event->attr);
    process->first_time = UINT64_MAX;
    for (size_t i = 0; i < table->listed.count; i++) {
        const struct jit_function *function = table->listed.items[i];
        uint64_t time = MAX(has_times ? function->time : 0, dump->sample.time + 1);
        vec_push(&maps->all, (struct jit_map){.time = time,
                                              .number = maps->all.count,
                                              .mmap = {.pid = dump->body.mmap.pid,
                                                       .tid = dump->body.mmap.tid,
                                                       .start = function->start,
                                                       .size = function->end - function->start,
                                                       .offset = object->offsets.items[i],
                                                       .file.build_id = object->build_id,
                                                       .protection = PROT_READ | PROT_EXEC,
                                                       .flags = MAP_PRIVATE,
                                                       .path = path}});
        vec_push(&process->starts, function->start);
        process->first_time = MIN(process->first_time, time);
    }
    vec_sort(&process->starts, compare_u64);
}

static bool add_dump(struct jit_maps *maps, const struct record *dump, const char *folder,
                     const struct notes *notes, struct error *error)
{
    const struct mmap_record *mmap = &dump->body.mmap;
    struct jit_process *process = arena_alloc(&maps->arena, sizeof *process);
    sparse_put(&maps->processes, (uint32_t)mmap->pid, process);
    int fd = open_regular_file_guarded(mmap->path);
    if (fd < 0) {
        note(notes, WARNING_PREFIX "cannot read %s, so its functions have no names: %s", mmap->path,
             strerror(errno));
        return true;
    }
    struct jit_table table = {.lists_functions = true};
    jit_read_dump(&table, fd);
    const char *path = arena_printf(&maps->arena, "%s/jitted-%d-0.so", folder, mmap->pid);
    struct output out;
    bool ok = !table.listed.count || output_open(&out, path, false, error);
    if (ok && table.listed.count) {
        struct jit_object object = jit_object_write(&out, &table, fd);
        ok = output_close(&out, error);
        add_functions(maps, process, dump, &table, &object, path);
        vec_free(&object.offsets);
    }
    if (!table.listed.count)
        note(notes, WARNING_PREFIX "%s lists no functions, or is no jitdump file", mmap->path);
    else if (!table.dump_has_times || !has_dump_clock(&dump->event->attr))
        note(notes,
             WARNING_PREFIX "%s has another clock than the recording, so each address has the name "
                            "of its last function. Record with -k monotonic.",
             mmap->path);
    jit_table_free(&table);
    close_fd(&fd);
    return ok;
}

static int compare_earliest_first(const void *left, const void *right)
{
    const struct jit_map *a = left;
    const struct jit_map *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->number, b->number);
}

bool jit_maps_make(struct jit_maps *maps, struct reader *reader, const char *folder,
                   const struct notes *notes, struct error *error)
{
    for (const struct record *record; (record = reader_next(reader));) {
        const struct mmap_record *mmap = &record->body.mmap;
        if (is_mmap(record) && record->event &&
            record->event->attr.sample_type & PERF_SAMPLE_TIME && jit_dump_pid(mmap->path) &&
            !sparse_get(&maps->processes, (uint32_t)mmap->pid) &&
            !add_dump(maps, record, folder, notes, error))
            return false;
    }
    vec_sort(&maps->all, compare_earliest_first);
    return true;
}

void jit_maps_take_due(struct jit_maps *maps, const struct metadata *metadata, uint64_t time,
                       byte_vec *out)
{
    for (; maps->next < maps->all.count && maps->all.items[maps->next].time <= time; maps->next++) {
        const struct jit_map *map = &maps->all.items[maps->next];
        const struct recorded_event *event = metadata->events.items[0];
        struct sample id = {.misc = PERF_RECORD_MISC_USER,
                            .pid = map->mmap.pid,
                            .tid = map->mmap.tid,
                            .time = map->time,
                            .id = event->ids.count ? event->ids.items[0] : 0};
        sideband_encode(&event->attr, PERF_RECORD_MMAP2, &(union sideband){.mmap = map->mmap}, &id,
                        out);
    }
}

bool jit_maps_hide(const struct jit_maps *maps, const struct record *record)
{
    const struct mmap_record *mmap = &record->body.mmap;
    const struct jit_process *process = is_mmap(record) && is_generated_code(mmap)
                                            ? sparse_get(&maps->processes, (uint32_t)mmap->pid)
                                            : NULL;
    if (!process || record->sample.time < process->first_time)
        return false;
    size_t rank = u64_rank(&process->starts, mmap->start + mmap->size - 1);
    return rank && process->starts.items[rank - 1] >= mmap->start;
}

void jit_maps_free(struct jit_maps *maps)
{
    sparse_for_each (each, &maps->processes)
        vec_free(&((struct jit_process *)*each)->starts);
    sparse_free(&maps->processes);
    vec_free(&maps->all);
    arena_free(&maps->arena);
}
