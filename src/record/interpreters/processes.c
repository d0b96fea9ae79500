#include "record/interpreters/processes.h"

#include "record/same_cpu/obstacles.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct known_binary {
    struct detected_binary *detected; /* or NULL */
};

static struct interpreter_process get(struct interpreter_processes *all, const struct map *table,
                                      pid_t pid)
{
    pthread_mutex_lock(&all->lock);
    const struct interpreter_process *known = map_get(table, (uint32_t)pid).pointer;
    struct interpreter_process process = known ? *known : (struct interpreter_process){0};
    pthread_mutex_unlock(&all->lock);
    return process;
}

struct interpreter_process interpreter_processes_get(struct interpreter_processes *all, pid_t pid)
{
    return get(all, &all->by_pid, pid);
}

struct interpreter_process interpreter_processes_get_stepped(struct interpreter_processes *all,
                                                             pid_t pid)
{
    return get(all, &all->stepped, pid);
}

/* One without a binary only removes. */
static void put(struct interpreter_processes *all, struct map *table, pid_t pid,
                struct interpreter_process process)
{
    pthread_mutex_lock(&all->lock);
    void *before = map_get(table, (uint32_t)pid).pointer;
    if (process.binary)
        map_put_pointer(table, (uint32_t)pid, xmemdup(&process, sizeof process));
    else if (before)
        map_remove(table, (uint32_t)pid);
    pthread_mutex_unlock(&all->lock);
    free(before);
}

static const struct detected_binary *find_binary(struct interpreter_processes *all,
                                                 const struct mmap_record *map)
{
    int fd = mapped_files_find(
        all->held, &(struct binary_key){.kind = BINARY_FILE, .path = map->path, .file = map->file});
    if (fd < 0)
        return NULL;
    const struct known_binary *known = map_get(&all->binaries, (uint32_t)fd).pointer;
    if (known)
        return known->detected;
    struct elf_file *file = elf_file_open(fd);
    struct known_binary found = {.detected = detect_interpreter(file, map->path)};
    elf_file_close(file);
    if (found.detected && !all->has_chains && !found.detected->interpreter.runtime->step) {
        detected_binary_free(found.detected);
        found.detected = NULL;
    }
    map_put_pointer(&all->binaries, (uint32_t)fd, xmemdup(&found, sizeof found));
    if (found.detected && found.detected->interpreter.refusal)
        note(all->notes, "warning: the %s in %s gets only native stacks: %s.",
             found.detected->interpreter.runtime->name, map->path,
             found.detected->interpreter.refusal);
    return found.detected;
}

static bool is_refused(struct interpreter_processes *all, const struct interpreter_binary *binary,
                       pid_t pid)
{
    if (may_read_memory(pid) || errno == ESRCH)
        return false;
    if (!all->has_told_of_refusal) {
        struct obstacle_text text = explain_obstacle(OBSTACLE_REFUSED, all->host);
        note(all->notes, "warning: the %s in process %d gets only native stacks: %s; %s.",
             binary->runtime->name, pid, text.cause, text.remedy);
    }
    return all->has_told_of_refusal = true;
}

static void add_piece(struct interpreter_processes *all, const struct record *record,
                      uint64_t start, uint64_t end, uint32_t marks)
{
    union sideband piece = record->body;
    piece.mmap.start = start;
    piece.mmap.size = end - start;
    piece.mmap.offset += start - record->body.mmap.start;
    piece.mmap.protection |= marks;
    struct sample id = record->sample;
    id.misc = PERF_RECORD_MISC_USER;
    if (start < end)
        sideband_encode(&record->event->attr, PERF_RECORD_MMAP2, &piece, &id, &all->records);
}

/* All of the mapping is made anew, since some readers drop the whole of one that another overlaps.
 */
static void mark_own_code(struct interpreter_processes *all, const struct record *record,
                          const struct interpreter_binary *binary, uint64_t load_bias)
{
    const struct mmap_record *map = &record->body.mmap;
    uint64_t done = map->start - load_bias;
    uint64_t end = done + map->size;
    vec_for_each (range, &binary->own_code) {
        uint64_t start = MAX(range->start, done);
        if (start >= MIN(range->end, end))
            continue;
        add_piece(all, record, done + load_bias, start + load_bias, 0);
        done = MIN(range->end, end);
        add_piece(all, record, start + load_bias, done + load_bias, PROT_INTERPRETER);
    }
    add_piece(all, record, done + load_bias, end + load_bias, 0);
}

static void add_stepped(struct interpreter_processes *all, const struct mmap_record *map,
                        const struct interpreter_binary *binary, uint64_t load_bias)
{
    if (map_get(&all->living_stepped, (uint32_t)map->pid).number)
        return;
    map_put_number(&all->living_stepped, (uint32_t)map->pid, true);
    put(all, &all->stepped, map->pid,
        (struct interpreter_process){.binary = binary,
                                     .load_bias = load_bias,
                                     .code_start = map->start,
                                     .code_end = map->start + map->size,
                                     .number = ++all->last_number});
}

static bool starts_segment(const struct detected_binary *detected, const struct mmap_record *map)
{
    vec_for_each (segment, &detected->segments)
        if (segment->offset - map->offset < (uint64_t)getpagesize())
            return true;
    return false;
}

static void follow_map(struct interpreter_processes *all, const struct record *record)
{
    const struct mmap_record *map = &record->body.mmap;
    const struct detected_binary *detected =
        map->pid > 0 && map->protection & PROT_EXEC ? find_binary(all, map) : NULL;
    if (!detected || detected->interpreter.refusal)
        return;
    const struct interpreter_binary *binary = &detected->interpreter;
    struct interpreter_process process = interpreter_processes_get(all, map->pid);
    if (is_refused(all, binary, map->pid))
        return;
    uint64_t load_bias = map->start - detected_address(detected, map->offset);
    if (binary->runtime->step)
        add_stepped(all, map, binary, load_bias);
    /* An extension may load a second copy, but the first one's symbols win. */
    if (!binary->runtime->read || (process.binary && process.binary != binary))
        return;
    /* V8 maps its builtins a second time, next to the code that it generates. */
    if (binary->runtime->reads_machine_stack && !starts_segment(detected, map) &&
        process.load_bias != load_bias) {
        mark_own_code(all, record, binary, load_bias);
        return;
    }
    if (!process.binary || process.load_bias != load_bias)
        process = (struct interpreter_process){.binary = binary,
                                               .load_bias = load_bias,
                                               .code_start = map->start,
                                               .number = ++all->last_number};
    process.code_start = MIN(process.code_start, map->start);
    process.code_end = MAX(process.code_end, map->start + map->size);
    put(all, &all->by_pid, map->pid, process);
    mark_own_code(all, record, binary, load_bias);
    process_table_get(&all->held->processes, map->pid); /* its root may be needed for its sources */
}

static void end_program(struct interpreter_processes *all, pid_t pid)
{
    put(all, &all->by_pid, pid, (struct interpreter_process){0});
    if (map_get(&all->living_stepped, (uint32_t)pid).number)
        map_remove(&all->living_stepped, (uint32_t)pid);
}

void interpreter_processes_follow(struct interpreter_processes *all, const struct record *record)
{
    const struct task_record *task = &record->body.task;
    uint32_t type = record->header->type;
    if (type == PERF_RECORD_MMAP2) {
        follow_map(all, record);
    } else if (!all->by_pid.count && !all->living_stepped.count) {
        return;
    } else if (type == PERF_RECORD_COMM && record->header->misc & PERF_RECORD_MISC_COMM_EXEC) {
        end_program(all, record->body.comm.pid);
    } else if (type == PERF_RECORD_EXIT && task->pid == task->tid) {
        end_program(all, task->pid);
    } else if (type == PERF_RECORD_FORK && task->pid == task->tid && task->time) {
        struct interpreter_process child = interpreter_processes_get(all, task->parent_pid);
        child.number = ++all->last_number;
        put(all, &all->by_pid, task->pid, child);
    }
}

void interpreter_processes_free(struct interpreter_processes *all)
{
    map_for_each (entry, &all->binaries) {
        struct known_binary *known = entry->value.pointer;
        detected_binary_free(known->detected);
        free(known);
    }
    map_for_each (entry, &all->by_pid)
        free(entry->value.pointer);
    map_for_each (entry, &all->stepped)
        free(entry->value.pointer);
    map_free(&all->stepped);
    map_free(&all->living_stepped);
    map_free(&all->binaries);
    map_free(&all->by_pid);
    vec_free(&all->records);
}
