#include "record/pipeline/jit_symbolizer.h"

#include "base/clock.h"
#include "base/io.h"
#include "symbols/jit.h"

#include <sys/mman.h>

/* The clocks may drift apart by this much between two comparisons. */
#define DRIFT_NS 2000

struct unnamed {
    const struct binary *binary;
    uint64_t address, time;
};

struct jit_process {
    pid_t pid;
    struct jit_table table;
    uint64_t read_at;
    VEC(struct unnamed) unnamed;
};

static const struct jit_function not_yet_named;

/* The record that was seen soonest after it was written tells the most. */
void jit_symbolizer_compare_clocks(struct jit_symbolizer *symbolizer, uint64_t record_time,
                                   uint64_t seen_at)
{
    int64_t offset = (int64_t)(seen_at - record_time);
    symbolizer->clock_offset =
        symbolizer->knows_clock ? MIN(offset, symbolizer->clock_offset + DRIFT_NS) : offset;
    symbolizer->knows_clock = true;
}

static const struct jit_function *name_of(struct jit_symbolizer *symbolizer,
                                          const struct binary *binary, uint64_t address)
{
    return map_get(vec_slot(&symbolizer->named, binary->id), address).pointer;
}

static bool lacks_name(const struct jit_function *function)
{
    return !function || function == &not_yet_named;
}

static void give_name(struct jit_symbolizer *symbolizer, const struct binary *binary,
                      uint64_t address, const struct jit_function *function)
{
    if (!lacks_name(name_of(symbolizer, binary, address)))
        return;
    map_put_pointer(&symbolizer->named.items[binary->id], address, function);
    vec_push(symbolizer->requests, (struct name_request){&binary->key, address, function->name,
                                                         address - function->start});
}

static void read_files(struct jit_symbolizer *symbolizer, struct jit_process *process,
                       bool is_final)
{
    struct live_process held = process_table_get(symbolizer->held, process->pid);
    size_t count_before = process->table.count;
    process->read_at = monotonic_ns();
    if (held.dump >= 0)
        jit_read_dump(&process->table, held.dump);
    /* A runtime that writes both says the same in its map, without the times. */
    int map = process->table.dump_read ? -1 : live_process_open_map(&held);
    if (map >= 0)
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

/* Has read all that the process had written by that time. */
static struct jit_process *process_at(struct jit_symbolizer *symbolizer, pid_t pid, uint64_t time)
{
    struct jit_process *process = map_get(&symbolizer->processes, (uint32_t)pid).pointer;
    if (!process) {
        process = xmemdup(&(struct jit_process){pid}, sizeof *process);
        map_put_pointer(&symbolizer->processes, (uint32_t)pid, process);
    }
    if (process->read_at <= time)
        read_files(symbolizer, process, false);
    return process;
}

static bool can_bear(const struct jit_function *named, const struct jit_function *function)
{
    return named == function || lacks_name(named) ||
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
    uint64_t generation = 0;
    while (!can_bear(
        name_of(symbolizer, tasks_jit_binary(symbolizer->tasks, id.pid, generation), address),
        function))
        generation++;

    uint64_t start = MAX(function->start, old->start);
    struct perf_event_header header = {PERF_RECORD_MMAP2, id.misc = PERF_RECORD_MISC_USER};
    struct record map = {.header = &header,
                         .body.mmap = {id.pid, id.tid, start, MIN(function->end, old->end) - start,
                                       start, .file.generation = generation,
                                       .protection = PROT_READ | PROT_EXEC, .flags = MAP_PRIVATE,
                                       .path = "//anon"}};
    sideband_encode(&record->event->attr, PERF_RECORD_MMAP2, &map.body, &id, out);
    tasks_apply(symbolizer->tasks, &map);
    return tasks_jit_binary(symbolizer->tasks, id.pid, generation);
}

static void add_frame(struct jit_symbolizer *symbolizer, const struct record *record,
                      uint64_t address, byte_vec *out)
{
    const struct sample *sample = &record->sample;
    uint64_t time = sample->time + (uint64_t)symbolizer->clock_offset;
    /* An earlier frame may have changed the map. */
    const struct binary *binary =
        space_find(tasks_thread(symbolizer->tasks, sample->pid, sample->tid)->space, address)
            ->binary;
    struct jit_process *process = process_at(symbolizer, sample->pid, time);
    const struct jit_function *function = jit_find(&process->table, address, time);
    /* A child runs what its parent generated before the fork. */
    if (!function)
        function = jit_find(&process_at(symbolizer, jit_map_pid(binary->path), time)->table,
                            address, time);

    const struct jit_function *named = name_of(symbolizer, binary, address);
    if (function) {
        give_name(symbolizer,
                  can_bear(named, function) ? binary
                                            : remap(symbolizer, record, address, function, out),
                  address, function);
    } else if (!named) {
        map_put_pointer(&symbolizer->named.items[binary->id], address, &not_yet_named);
        vec_push(&process->unnamed, (struct unnamed){binary, address, time});
    }
}

void jit_symbolizer_add(struct jit_symbolizer *symbolizer, const struct record *record,
                        const struct location *frames, size_t count, byte_vec *out)
{
    for (size_t i = 0; i < count; i++)
        if (frames[i].binary && frames[i].binary->key.kind == BINARY_JIT)
            add_frame(symbolizer, record, frames[i].offset, out);
}

void jit_symbolizer_finish(struct jit_symbolizer *symbolizer)
{
    map_for_each (entry, &symbolizer->processes)
        read_files(symbolizer, entry->value.pointer, true);
}

void jit_symbolizer_free(struct jit_symbolizer *symbolizer)
{
    map_for_each (entry, &symbolizer->processes) {
        struct jit_process *process = entry->value.pointer;
        jit_table_free(&process->table);
        vec_free(&process->unnamed);
        free(process);
    }
    map_free(&symbolizer->processes);
    vec_for_each (named, &symbolizer->named)
        map_free(named);
    vec_free(&symbolizer->named);
}
