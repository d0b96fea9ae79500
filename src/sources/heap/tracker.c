#include "sources/heap/tracker.h"

#include "perfdata/extension.h"
#include "sources/heap/heap_source.h"

#include <math.h>
#include <stdio.h>

/* No allocation is larger, so sums of many cannot overflow. */
#define SIZE_LIMIT BIT(48)

/* A forked child starts without blocks, since those that it inherits are its parent's. */
struct heap_process {
    struct map blocks; /* id -> the bytes that it stands for, plus one */
    struct mapping_tree mappings;
    struct mapping_tree reserved; /* anonymous too, but without access */
    uint32_t threads;
    bool awaits_shim; /* since its exec */
    char name[16];
};

static struct heap_process *find_process(const struct heap_tracker *tracker, int32_t pid)
{
    return map_get(&tracker->processes, (uint32_t)pid).pointer;
}

static void log_step(struct heap_tracker *tracker, struct heap_step step)
{
    heap_log_add(&tracker->log, step, &tracker->records);
}

static void warn(struct heap_tracker *tracker, enum heap_shortfall shortfall, const char *name)
{
    static const char *const texts[HEAP_SHORTFALLS] = {
        [HEAP_LACKS_SHIM] = "is missing from the heap. It is static, set-id or 32-bit, or was "
                            "started as another user, in a sandbox or without LD_PRELOAD.",
        [HEAP_HAS_OWN_MALLOC] = "has an allocator linked into it, so the heap shows only what that "
                                "maps. Link the allocator as a shared library.",
        [HEAP_IS_GO] = "is a Go program, and --heap sees Go's own heap only as mappings. Go's "
                       "runtime/pprof tells what is in them.",
        [HEAP_IS_CONFINED] =
            "has a seccomp filter that forbids calls of --heap, so stacks may be truncated, and allocations or frees missing. Turn its sandbox off to see them all."};
    char **warning = &tracker->warnings[shortfall];
    if (*warning)
        return;
    *warning = xasprintf("%s %s", name, texts[shortfall]);
    extension_pack(&tracker->records, EXTENSION_WARNING,
                   (struct bytes){.data = (const uint8_t *)*warning, .size = strlen(*warning)});
}

static void free_process(struct heap_process *process)
{
    map_free(&process->blocks);
    mapping_tree_free(&process->mappings);
    mapping_tree_free(&process->reserved);
    free(process);
}

static void end_process(struct heap_tracker *tracker, int32_t pid, enum heap_step_kind fate,
                        uint64_t time)
{
    struct heap_process *process = find_process(tracker, pid);
    if (!process)
        return;
    map_for_each (block, &process->blocks)
        log_step(tracker, (struct heap_step){.kind = fate,
                                             .time = time,
                                             .id = block->key,
                                             .bytes = block->value.number - 1});
    if (process->awaits_shim)
        warn(tracker, HEAP_LACKS_SHIM, process->name);
    map_remove(&tracker->processes, (uint32_t)pid);
    free_process(process);
}

static struct heap_process *begin_process(struct heap_tracker *tracker, int32_t pid,
                                          const char *name)
{
    struct heap_process *process = xmalloc(sizeof *process);
    *process = (struct heap_process){.threads = 1};
    snprintf(process->name, sizeof process->name, "%s", name);
    map_put_pointer(&tracker->processes, (uint32_t)pid, process);
    return process;
}

void heap_tracker_notice(struct heap_tracker *tracker, const struct record *record)
{
    uint32_t type = record->header->type;
    uint64_t time = record->sample.time;
    const struct task_record *task = &record->body.task;
    if (type == PERF_RECORD_COMM && record->header->misc & PERF_RECORD_MISC_COMM_EXEC) {
        end_process(tracker, record->body.comm.pid, HEAP_RELEASED, time);
        begin_process(tracker, record->body.comm.pid, record->body.comm.name)->awaits_shim = true;
    } else if (type == PERF_RECORD_FORK && task->pid == task->tid) {
        end_process(tracker, task->pid, HEAP_ABANDONED, time);
        const struct heap_process *parent = find_process(tracker, task->parent_pid);
        begin_process(tracker, task->pid, parent ? parent->name : "a process");
    } else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT) {
        struct heap_process *process = find_process(tracker, task->pid);
        if (process && !(type == PERF_RECORD_FORK ? ++process->threads : --process->threads))
            end_process(tracker, task->pid, HEAP_ABANDONED, time);
    }
}

static void release(struct heap_tracker *tracker, struct heap_process *process,
                    struct heap_step step)
{
    uint64_t known = map_get(&process->blocks, step.id).number;
    if (!known)
        return;
    step.kind = HEAP_RELEASED;
    step.bytes = MIN(step.bytes, known - 1);
    log_step(tracker, step);
    if (known - step.bytes > 1)
        map_put_number(&process->blocks, step.id, known - step.bytes);
    else
        map_remove(&process->blocks, step.id);
}

/* Leaves what it has removed in `tracker->removed`. */
static void remove_from(struct heap_tracker *tracker, struct mapping_tree *tree,
                        struct heap_unmapping unmapping)
{
    tracker->removed.count = 0;
    mapping_tree_remove(tree,
                        (struct mapped_range){.start = unmapping.address,
                                              .end = unmapping.address + unmapping.size,
                                              .id = unmapping.before},
                        &tracker->removed);
}

static void release_mappings(struct heap_tracker *tracker, struct heap_process *process,
                             struct heap_unmapping unmapping, uint64_t time)
{
    remove_from(tracker, &process->mappings, unmapping);
    vec_for_each (range, &tracker->removed)
        release(
            tracker, process,
            (struct heap_step){.time = time, .id = range->id, .bytes = range->end - range->start});
}

/* Returns whether any of it was counted. */
static bool unmap(struct heap_tracker *tracker, struct heap_process *process,
                  struct heap_unmapping unmapping, uint64_t time)
{
    remove_from(tracker, &process->reserved, unmapping);
    release_mappings(tracker, process, unmapping, time);
    return tracker->removed.count;
}

/* Moves what was last removed from one tree to the other. Returns its size. */
static uint64_t move_to(const struct heap_tracker *tracker, struct mapping_tree *tree, uint64_t id)
{
    uint64_t size = 0;
    vec_for_each (range, &tracker->removed) {
        mapping_tree_add(tree,
                         (struct mapped_range){.start = range->start, .end = range->end, .id = id});
        size += range->end - range->start;
    }
    return size;
}

/* Returns whether the call has made a block. */
static bool apply_call(struct heap_tracker *tracker, struct heap_process *process,
                       const struct heap_entry *entry)
{
    struct heap_call *call = &tracker->call;
    struct heap_unmapping place = {
        .address = call->address, .size = call->size, .before = UINT64_MAX};
    if (entry->kind == HEAP_ENTRY_ALLOCATE)
        return true;
    if (entry->kind == HEAP_ENTRY_DECOMMIT) {
        release_mappings(tracker, process, call->unmapped, entry->time);
        move_to(tracker, &process->reserved, entry->id);
        return false;
    }
    if (entry->kind == HEAP_ENTRY_COMMIT) {
        remove_from(tracker, &process->reserved, place);
        call->size = move_to(tracker, &process->mappings, entry->id);
        return call->size;
    }

    bool was_counted = unmap(tracker, process, call->unmapped, entry->time);
    if (entry->kind == HEAP_ENTRY_UNMAP)
        return false;
    unmap(tracker, process, place, entry->time);
    /* Otherwise it is a file that has moved. */
    if (entry->kind == HEAP_ENTRY_REMAP && !was_counted)
        return false;
    bool is_memory = entry->kind != HEAP_ENTRY_RESERVE;
    mapping_tree_add(is_memory ? &process->mappings : &process->reserved,
                     (struct mapped_range){.start = call->address,
                                           .end = call->address + call->size,
                                           .id = entry->id});
    return is_memory;
}

/* The size over the chance that it was sampled with, which makes any sum of these unbiased. */
static uint64_t bytes_stood_for(const struct heap_call *call)
{
    double chance = call->interval > 1
                        ? -expm1(-(double)heap_sampled_size(call->size) / (double)call->interval)
                        : 1;
    return (uint64_t)MIN((double)MAX(call->size, 1) / chance + 0.5, (double)SIZE_LIMIT);
}

static void make_sample(struct heap_tracker *tracker, const struct heap_entry *entry,
                        struct sample *sample)
{
    size_t start = sizeof *entry + sizeof tracker->call;
    sample->address = entry->id;
    sample->weight = tracker->call.size;
    sample->period = bytes_stood_for(&tracker->call);
    sample->raw = (struct bytes){0};
    sample->user_registers = (struct sampled_registers){
        .abi = PERF_SAMPLE_REGS_ABI_64,
        .values = {.items = tracker->call.registers, .count = HEAP_REGISTER_COUNT}};
    sample->stack =
        (struct bytes){.data = tracker->entry.items + start, .size = tracker->entry.count - start};
    sample->stack_space = MAX(sample->stack.size, 8);
}

static bool take_call(struct heap_tracker *tracker, struct heap_process *process,
                      const struct heap_entry *entry, struct sample *sample)
{
    if (tracker->entry.count < sizeof *entry + sizeof tracker->call)
        return false;
    memcpy(&tracker->call, tracker->entry.items + sizeof *entry, sizeof tracker->call);
    if (tracker->call.size >= SIZE_LIMIT && entry->kind != HEAP_ENTRY_UNMAP)
        return false;
    if (!apply_call(tracker, process, entry))
        return false;
    make_sample(tracker, entry, sample);
    uint64_t bytes = sample->weight ? sample->period : 0;
    map_put_number(&process->blocks, entry->id, bytes + 1);
    log_step(tracker, (struct heap_step){.kind = HEAP_ALLOCATED,
                                         .time = entry->time,
                                         .id = entry->id,
                                         .bytes = bytes,
                                         .size = sample->weight});
    return true;
}

static void take_start(struct heap_tracker *tracker, struct heap_process *process, uint64_t flags)
{
    process->awaits_shim = false;
    if (flags & HEAP_START_OWN_MALLOC)
        warn(tracker, HEAP_HAS_OWN_MALLOC, process->name);
    if (flags & HEAP_START_GO)
        warn(tracker, HEAP_IS_GO, process->name);
    if (flags & HEAP_START_CONFINED)
        warn(tracker, HEAP_IS_CONFINED, process->name);
}

/* Returns whether that makes the entry whole. */
static bool add_part(byte_vec *entry, const struct sample *part)
{
    if (!part->address)
        entry->count = 0;
    if (part->address != entry->count || part->period <= entry->count)
        return false;
    pack_bytes(entry, part->raw.data,
               MIN(MIN(part->raw.size, HEAP_PART_SIZE), part->period - entry->count));
    return entry->count == part->period && entry->count >= sizeof(struct heap_entry);
}

bool heap_tracker_add(struct heap_tracker *tracker, struct sample *sample)
{
    struct heap_process *process = find_process(tracker, sample->pid);
    atomic_fetch_add_explicit(&tracker->parts_taken, 1, memory_order_relaxed);
    if (!add_part(&tracker->entry, sample) || !process)
        return false;
    struct heap_entry entry;
    memcpy(&entry, tracker->entry.items, sizeof entry);
    entry.time = sample->time;
    if (entry.kind == HEAP_ENTRY_START)
        take_start(tracker, process, entry.id);
    else if (entry.kind == HEAP_ENTRY_FREE)
        release(tracker, process,
                (struct heap_step){.time = entry.time, .id = entry.id, .bytes = UINT64_MAX});
    else
        return take_call(tracker, process, &entry, sample);
    return false;
}

void heap_tracker_flush(struct heap_tracker *tracker)
{
    heap_log_flush(&tracker->log, &tracker->records);
}

void heap_tracker_note(const struct heap_tracker *tracker, const struct notes *notes)
{
    for (size_t i = 0; i < HEAP_SHORTFALLS; i++)
        if (tracker->warnings[i])
            note(notes, WARNING_PREFIX "%s", tracker->warnings[i]);
}

void heap_tracker_free(struct heap_tracker *tracker)
{
    map_for_each (entry, &tracker->processes)
        free_process(entry->value.pointer);
    map_free(&tracker->processes);
    for (size_t i = 0; i < HEAP_SHORTFALLS; i++)
        free(tracker->warnings[i]);
    vec_free(&tracker->log.message);
    vec_free(&tracker->records);
    vec_free(&tracker->entry);
    vec_free(&tracker->removed);
}
