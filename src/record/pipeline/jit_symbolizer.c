#include "record/pipeline/jit_symbolizer.h"

#include "base/clock.h"
#include "base/io.h"
#include "host/namespaces.h"
#include "symbols/jit.h"

#include <sys/mman.h>
#include <sys/stat.h>

/* The clocks may drift apart by this much between two comparisons. */
#define DRIFT_NS 2000

struct unnamed {
    const struct binary *binary;
    uint64_t address, time;
};

struct jit_process {
    pid_t pid;
    uint64_t start_time; /* as the process table has it */
    uint64_t first_generation;
    struct jit_table table;
    uint64_t read_at; /* UINT64_MAX once it has ended */
    VEC(struct unnamed) unnamed;
    struct jit_process *parent; /* whose code it has inherited, or NULL */
    size_t users;               /* itself until it ends, and its children */
};

/* What is kept of a function that was sampled. Equal ones are one. */
struct given_name {
    uint64_t start;
    const char *name;
};

static const struct given_name not_yet_named;

struct jit_symbolizer jit_symbolizer_of(struct process_table *table, struct tasks *tasks,
                                        name_request_vec *requests)
{
    return (struct jit_symbolizer){.table = table, .tasks = tasks, .requests = requests};
}

/* The record that was seen soonest after it was written tells the most. */
void jit_symbolizer_compare_clocks(struct jit_symbolizer *symbolizer, uint64_t record_time,
                                   uint64_t seen_at)
{
    int64_t offset = (int64_t)(seen_at - record_time);
    symbolizer->clock_offset =
        symbolizer->knows_clock ? MIN(offset, symbolizer->clock_offset + DRIFT_NS) : offset;
    symbolizer->knows_clock = true;
}

static const struct given_name *name_of(struct jit_symbolizer *symbolizer,
                                        const struct binary *binary, uint64_t address)
{
    return map_get(vec_slot(&symbolizer->named, binary->id), address).pointer;
}

static bool lacks_name(const struct given_name *named)
{
    return !named || named == &not_yet_named;
}

static void give_name(struct jit_symbolizer *symbolizer, const struct binary *binary,
                      uint64_t address, const struct jit_function *function)
{
    if (!lacks_name(name_of(symbolizer, binary, address)))
        return;
    struct interner *kept = &symbolizer->given_names;
    struct given_name given = {.start = function->start, .name = intern_text(kept, function->name)};
    map_put_pointer(&symbolizer->named.items[binary->id], address,
                    interned(kept, intern(kept, &given, sizeof given)));
    vec_push(symbolizer->requests, (struct name_request){.key = &binary->key,
                                                         .offset = address,
                                                         .function = given.name,
                                                         .distance = address - given.start});
}

/* Then it is the map of a later process with the same pid, or the same pid in its namespace. */
static bool is_written_after_exit(const struct jit_symbolizer *symbolizer,
                                  const struct live_process *live, int map)
{
    struct stat status;
    uint64_t exited = live->exit_time + (uint64_t)symbolizer->clock_offset +
                      (clock_ns(CLOCK_REALTIME) - monotonic_ns());
    return live->exit_time && fstat(map, &status) == 0 &&
           ns_from_timespec(status.st_mtim) > exited && !live_process_lives(live);
}

static void read_files(struct jit_symbolizer *symbolizer, struct jit_process *process,
                       const struct live_process *live, bool is_final)
{
    size_t count_before = process->table.count;
    process->read_at = monotonic_ns();
    if (live->dump >= 0)
        jit_read_dump(&process->table, live->dump);
    /* A runtime that writes both says the same in its map, without the times. */
    int map = process->table.dump_read ? -1 : live_process_open_map(live);
    if (map >= 0 && !is_written_after_exit(symbolizer, live, map))
        jit_read_map(&process->table, map, is_final);
    close_fd(&map);
    if (process->table.count == count_before)
        return;

    size_t kept = 0;
    vec_for_each (place, &process->unnamed) {
        const struct jit_function *function =
            jit_find(&process->table, place->address, place->time);
        if (function)
            give_name(symbolizer, place->binary, place->address, function);
        else
            process->unnamed.items[kept++] = *place;
    }
    process->unnamed.count = kept;
}

static void catch_up(struct jit_symbolizer *symbolizer, struct jit_process *process, bool is_final)
{
    struct live_process live =
        process_table_get_at(symbolizer->table, process->pid, process->start_time);
    read_files(symbolizer, process, &live, is_final);
}

/* Having read all that the process had written by that time. */
static const struct jit_function *find_function(struct jit_symbolizer *symbolizer,
                                                struct jit_process *process, uint64_t address,
                                                uint64_t time)
{
    if (process->read_at <= time)
        catch_up(symbolizer, process, false);
    return jit_find(&process->table, address, time);
}

static struct jit_process *peek_process(const struct jit_symbolizer *symbolizer, pid_t pid)
{
    return map_get(&symbolizer->processes, (uint32_t)pid).pointer;
}

static struct jit_process *process_of(struct jit_symbolizer *symbolizer, pid_t pid, uint64_t time)
{
    struct jit_process *process = peek_process(symbolizer, pid);
    if (process)
        return process;
    process = xmalloc(sizeof *process);
    *process =
        (struct jit_process){.pid = pid,
                             .start_time = process_table_start_time(symbolizer->table, pid, time),
                             .users = 1};
    for (;; process->first_generation++) {
        uint32_t id = tasks_jit_binary(symbolizer->tasks, pid, process->first_generation)->id;
        if (!vec_slot(&symbolizer->named, id)->count)
            break;
    }
    map_put_pointer(&symbolizer->processes, (uint32_t)pid, process);
    return process;
}

static void drop_process(struct jit_process *process)
{
    for (struct jit_process *parent; process && !--process->users; process = parent) {
        parent = process->parent;
        jit_table_free(&process->table);
        vec_free(&process->unnamed);
        free(process);
    }
}

static void end_process(struct jit_symbolizer *symbolizer, struct jit_process *process,
                        const struct live_process *ended)
{
    if (process->unnamed.count || process->users > 1)
        read_files(symbolizer, process, ended, true);
    process->read_at = UINT64_MAX;
    map_remove(&symbolizer->processes, (uint32_t)ended->pid);
    drop_process(process);
}

void jit_symbolizer_release(struct jit_symbolizer *symbolizer, const struct live_process *ended)
{
    struct jit_process *process = peek_process(symbolizer, ended->pid);
    if (process && process->start_time <= ended->start_time)
        end_process(symbolizer, process, ended);
}

static void apply_fork(struct jit_symbolizer *symbolizer, const struct task_record *task,
                       uint64_t time)
{
    struct jit_process *earlier = peek_process(symbolizer, task->pid);
    if (earlier && earlier->start_time < time) {
        struct live_process live =
            process_table_get_at(symbolizer->table, task->pid, earlier->start_time);
        end_process(symbolizer, earlier, &live);
    }
    struct jit_process *parent = peek_process(symbolizer, task->parent_pid);
    if (parent && !peek_process(symbolizer, task->pid)) {
        process_of(symbolizer, task->pid, time)->parent = parent;
        parent->users++;
    }
}

void jit_symbolizer_apply(struct jit_symbolizer *symbolizer, struct record *record)
{
    const struct task_record *task = &record->body.task;
    struct mmap_record *map = &record->body.mmap;
    uint64_t time = record->sample.time;
    if (record->header->type == PERF_RECORD_FORK && task->pid == task->tid) {
        apply_fork(symbolizer, task, time);
    } else if (record->header->type == PERF_RECORD_MMAP2 && map->pid > 0 &&
               is_generated_code(map)) {
        uint64_t generation = process_of(symbolizer, map->pid, time)->first_generation;
        if (!map->file.inode)
            map->file.generation = generation;
    }
}

static bool can_bear(const struct given_name *named, const struct jit_function *function)
{
    return lacks_name(named) ||
           (named->start == function->start && strcmp(named->name, function->name) == 0);
}

/* Maps the first generation in which the address is free for the function, and returns it. */
static const struct binary *remap(struct jit_symbolizer *symbolizer, const struct record *record,
                                  uint64_t address, const struct jit_function *function,
                                  byte_vec *out)
{
    struct sample id = record->sample;
    const struct mapping *old =
        space_find(tasks_thread(symbolizer->tasks, id.pid, id.tid)->space, address);
    uint64_t generation = process_of(symbolizer, id.pid, id.time)->first_generation;
    while (!can_bear(
        name_of(symbolizer, tasks_jit_binary(symbolizer->tasks, id.pid, generation), address),
        function))
        generation++;

    uint64_t start = MAX(function->start, old->start);
    struct perf_event_header header = {.type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER};
    id.misc = header.misc;
    struct record map = {.header = &header,
                         .body.mmap = {.pid = id.pid,
                                       .tid = id.tid,
                                       .start = start,
                                       .size = MIN(function->end, old->end) - start,
                                       .offset = start,
                                       .file.generation = generation,
                                       .protection = PROT_READ | PROT_EXEC,
                                       .flags = MAP_PRIVATE,
                                       .path = "//anon"}};
    sideband_encode(&record->event->attr, PERF_RECORD_MMAP2, &map.body, &id, out);
    tasks_apply(symbolizer->tasks, &map);
    return tasks_jit_binary(symbolizer->tasks, id.pid, generation);
}

/* The estimate is late by as much as the quickest drain was, so it serves only for other clocks. */
static uint64_t monotonic_time_of(const struct jit_symbolizer *symbolizer,
                                  const struct record *record)
{
    if (has_dump_clock(&record->event->attr))
        return record->sample.time + time_namespace_offset(0, CLOCK_MONOTONIC);
    return record->sample.time + (uint64_t)symbolizer->clock_offset;
}

static void add_frame(struct jit_symbolizer *symbolizer, const struct record *record,
                      uint64_t address, byte_vec *out)
{
    const struct sample *sample = &record->sample;
    uint64_t time = monotonic_time_of(symbolizer, record);
    /* An earlier frame may have changed the map. */
    const struct binary *binary =
        space_find(tasks_thread(symbolizer->tasks, sample->pid, sample->tid)->space, address)
            ->binary;
    struct jit_process *process = process_of(symbolizer, sample->pid, sample->time);
    const struct jit_function *function = find_function(symbolizer, process, address, time);
    /* A child runs what its parent generated before the fork. */
    for (struct jit_process *forebear = process->parent; forebear && !function;
         forebear = forebear->parent)
        if (forebear->pid == jit_map_pid(binary->path))
            function = find_function(symbolizer, forebear, address, time);

    const struct given_name *named = name_of(symbolizer, binary, address);
    if (function) {
        give_name(symbolizer,
                  can_bear(named, function) ? binary
                                            : remap(symbolizer, record, address, function, out),
                  address, function);
    } else if (!named) {
        map_put_pointer(&symbolizer->named.items[binary->id], address, &not_yet_named);
        vec_push(&process->unnamed,
                 (struct unnamed){.binary = binary, .address = address, .time = time});
    }
}

void jit_symbolizer_add(struct jit_symbolizer *symbolizer, const struct record *record,
                        const struct frame *frames, size_t count, byte_vec *out)
{
    for (size_t i = 0; i < count; i++)
        if (frames[i].binary && frames[i].binary->key.kind == BINARY_JIT)
            add_frame(symbolizer, record, frames[i].offset, out);
}

void jit_symbolizer_finish(struct jit_symbolizer *symbolizer)
{
    map_for_each (entry, &symbolizer->processes)
        catch_up(symbolizer, entry->value.pointer, true);
}

void jit_symbolizer_free(struct jit_symbolizer *symbolizer)
{
    map_for_each (entry, &symbolizer->processes)
        drop_process(entry->value.pointer);
    interner_free(&symbolizer->given_names);
    map_free(&symbolizer->processes);
    vec_for_each (named, &symbolizer->named)
        map_free(named);
    vec_free(&symbolizer->named);
}
