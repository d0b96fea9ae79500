#include "record/sinks/process_snapshot.h"

#include "perfdata/extension.h"
#include "perfdata/region_log.h"
#include "tasks/interpreted.h"

#include <sys/mman.h>

typedef VEC(struct region_step) step_vec;

static void apply_step(struct process_snapshot *processes, struct region_step step)
{
    uint64_t key = key_pair((uint32_t)step.pid, (uint32_t)step.tid);
    step_vec *open = map_get(&processes->open_regions, key).pointer;
    if (step.name) {
        if (!open)
            map_put_pointer(&processes->open_regions, key, open = xcalloc(1, sizeof *open));
        step.name = intern_text(&processes->tasks.names, step.name);
        vec_push(open, step);
    } else if (open && !--open->count) {
        map_remove(&processes->open_regions, key);
        vec_free(open);
        free(open);
    }
}

static void keep_text(struct interner *texts, struct bytes text)
{
    if (text.size && texts->values.count < WARNING_LIMIT)
        intern(texts, text.data, text.size);
}

void process_snapshot_apply(struct process_snapshot *processes, const struct record *record)
{
    tasks_apply(&processes->tasks, record);
    tasks_forget_ended(&processes->tasks, record->sample.time);
    heap_snapshot_apply(&processes->heap, record);
    command_snapshot_apply(&processes->commands, &processes->tasks, record);

    struct bytes message = extension_content(record->header, EXTENSION_REGIONS);
    struct region_log_reader log = region_log_over(message);
    for (const struct region_step *step; message.size && (step = region_log_next(&log));)
        apply_step(processes, *step);
    vec_free(&log.names);

    keep_text(&processes->warnings, extension_content(record->header, EXTENSION_WARNING));
    keep_text(&processes->notices, extension_content(record->header, EXTENSION_NOTICE));
}

static void describe_ksymbol(const struct mapping *mapping, const struct perf_event_attr *attr,
                             byte_vec *out)
{
    size_t start = record_begin(out, PERF_RECORD_KSYMBOL, 0);
    pack_u64(out, mapping->start);
    pack_u32(out, (uint32_t)(mapping->end - mapping->start));
    pack_u16(out, PERF_RECORD_KSYMBOL_TYPE_BPF);
    pack_u16(out, 0);
    pack_text(out, mapping->binary->key.path);
    record_end_with_id(out, start, attr, &(struct sample){0});
}

static uint32_t protection_of(const struct mapping *mapping)
{
    if (mapping->role == CODE_INTERPRETED)
        return PROT_READ | PROT_INTERPRETED;
    return PROT_READ | (mapping->binary->key.kind == BINARY_MEMORY ? 0 : PROT_EXEC) |
           (mapping->role == CODE_INTERPRETER ? PROT_INTERPRETER : 0);
}

static void describe_mapping(const struct mapping *mapping, int32_t pid, int32_t tid,
                             const struct perf_event_attr *attr, byte_vec *out)
{
    const struct binary_key *key = &mapping->binary->key;
    if (key->kind == BINARY_KERNEL_JIT) {
        describe_ksymbol(mapping, attr, out);
        return;
    }
    struct mmap_record mmap = {
        .pid = pid,
        .tid = tid,
        .start = mapping->start,
        .size = mapping->end - mapping->start,
        .offset = key->kind == BINARY_KERNEL ? key->base : mapping->offset,
        .file = key->file,
        .protection = protection_of(mapping),
        .flags = MAP_PRIVATE,
        .path = key->kind == BINARY_JIT ? "//anon" : key->path,
    };
    uint16_t misc =
        binary_is_kernel(mapping->binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    sideband_encode(attr, PERF_RECORD_MMAP2, &(union sideband){mmap},
                    &(struct sample){.misc = misc}, out);
}

static void describe_threads(const struct tasks *tasks, const struct perf_event_attr *attr,
                             byte_vec *out)
{
    struct map described = {0};
    sparse_for_each (item, &tasks->threads) {
        const struct thread *thread = *item;
        if (thread->has_ended || thread->tid <= 0)
            continue;
        if (thread->has_name)
            sideband_encode(
                attr, PERF_RECORD_COMM,
                &(union sideband){
                    .comm = {.pid = thread->pid, .tid = thread->tid, .name = thread->name}},
                &(struct sample){0}, out);
        if (map_get(&described, (uint32_t)thread->pid).number)
            continue;
        map_put_number(&described, (uint32_t)thread->pid, 1);
        space_for_each (mapping, thread->space)
            describe_mapping(mapping, thread->pid, thread->tid, attr, out);
    }
    map_free(&described);
}

void process_snapshot_describe(struct process_snapshot *processes,
                               const struct perf_event_attr *attr, byte_vec *out)
{
    space_for_each (mapping, &processes->tasks.kernel)
        describe_mapping(mapping, -1, 0, attr, out);
    describe_threads(&processes->tasks, attr, out);
    command_snapshot_describe(&processes->commands, &processes->tasks, out);
    map_for_each (entry, &processes->tasks.cgroup_paths)
        sideband_encode(
            attr, PERF_RECORD_CGROUP,
            &(union sideband){.cgroup = {.id = entry->key, .path = entry->value.pointer}},
            &(struct sample){0}, out);

    struct region_log_writer log = {0};
    map_for_each (entry, &processes->open_regions) {
        const step_vec *open = entry->value.pointer;
        vec_for_each (step, open)
            region_log_add(&log, step, out);
    }
    region_log_flush(&log, out);
    region_log_writer_free(&log);
    vec_for_each (warning, &processes->warnings.values)
        extension_pack(out, EXTENSION_WARNING, *warning);
    vec_for_each (notice, &processes->notices.values)
        extension_pack(out, EXTENSION_NOTICE, *notice);
}

void process_snapshot_free(struct process_snapshot *processes)
{
    map_for_each (entry, &processes->open_regions) {
        step_vec *open = entry->value.pointer;
        vec_free(open);
        free(open);
    }
    map_free(&processes->open_regions);
    interner_free(&processes->warnings);
    interner_free(&processes->notices);
    command_snapshot_free(&processes->commands);
    heap_snapshot_free(&processes->heap);
    tasks_free(&processes->tasks);
}
