#include "record/pipeline/interpreted_symbolizer.h"

#include "base/io.h"

#include <sys/mman.h>
#include <sys/stat.h>

#define SOURCE_SIZE_LIMIT (16 * MIB)

static void map_file(struct interpreted_symbolizer *symbolizer, const struct record *record,
                     uint64_t address, const char *path, byte_vec *out)
{
    struct sample id = record->sample;
    struct perf_event_header header = {.type = PERF_RECORD_MMAP2, .misc = PERF_RECORD_MISC_USER};
    id.misc = header.misc;
    struct record map = {.header = &header,
                         .body.mmap = {.pid = id.pid,
                                       .tid = id.tid,
                                       .start = address - address % INTERPRETED_FILE_SIZE,
                                       .size = INTERPRETED_FILE_SIZE,
                                       .file.generation = symbolizer->generation,
                                       .protection = PROT_READ | PROT_INTERPRETED,
                                       .flags = MAP_PRIVATE,
                                       .path = path}};
    sideband_encode(&record->event->attr, PERF_RECORD_MMAP2, &map.body, &id, out);
    tasks_apply(symbolizer->tasks, &map);
}

/* As the process sees it. */
static bool read_source(struct interpreted_symbolizer *symbolizer, const struct sample *sample,
                        const char *file, byte_vec *text)
{
    struct live_process process =
        process_table_get_at(symbolizer->processes, sample->pid, sample->time);
    const char *folder = *file == '/' ? "" : process.folder;
    char *path = process.root < 0 ? xasprintf("%s/%s", folder, file)
                                  : xasprintf("/proc/self/fd/%d/%s/%s", process.root, folder, file);
    int fd = open_regular_file(path);
    struct stat status;
    bool is_read = fd >= 0 && fstat(fd, &status) == 0 &&
                   (size_t)status.st_size <= SOURCE_SIZE_LIMIT && read_to_end(fd, text);
    close_fd(&fd);
    free(path);
    return is_read;
}

static const char *whole_name(struct interpreted_symbolizer *symbolizer,
                              const struct sample *sample,
                              const struct interpreted_function *function, uint64_t address)
{
    const char *known = map_get(&symbolizer->whole_names, address).pointer;
    if (known || !function->has_partial_name || !function->runtime)
        return known ?: function->name;
    byte_vec source = {0};
    char *name = read_source(symbolizer, sample, function->file, &source)
                     ? function->runtime->qualify(function, (const char *)source.items)
                     : NULL;
    known = name ? intern_text(&symbolizer->texts, name) : function->name;
    map_put_pointer(&symbolizer->whole_names, address, known);
    free(name);
    vec_free(&source);
    return known;
}

static void name_line(struct interpreted_symbolizer *symbolizer, const struct sample *sample,
                      const struct interpreted_function *function, const struct binary *binary,
                      uint64_t address)
{
    uint32_t line = (uint32_t)(address % INTERPRETED_LINE_LIMIT);
    /* The one that stands for unknown functions has neither a runtime nor a real file. */
    const char *file = function->runtime ? function->file : NULL;
    struct definition definition = {
        .linkage = LINKAGE_LOCAL, .file = file, .line = function->first_line};
    struct source_frame frame = {.function =
                                     whole_name(symbolizer, sample, function, address - line),
                                 .file = file,
                                 .line = line,
                                 .definition = &definition};
    name_table_add(&symbolizer->names, &binary->key, address % INTERPRETED_FILE_SIZE,
                   &(struct names){.distance = line - MIN(line, function->first_line),
                                   .count = 1,
                                   .frames = &frame});
    map_put_number(&symbolizer->named, address, true);
}

static void add_frame(struct interpreted_symbolizer *symbolizer, const struct record *record,
                      uint64_t address, byte_vec *out)
{
    const struct sample *sample = &record->sample;
    const struct address_space *space =
        tasks_thread(symbolizer->tasks, sample->pid, sample->tid)->space;
    bool is_mapped = space_find(space, address);
    bool is_named = map_get(&symbolizer->named, address).number;
    if (is_mapped && is_named)
        return;
    struct interpreted_function function =
        function_table_get(interpreters_functions(symbolizer->interpreters), address);
    if (!function.name)
        return;
    if (!is_mapped)
        map_file(symbolizer, record, address, function.file, out);
    if (!is_named)
        name_line(symbolizer, sample, &function, space_find(space, address)->binary, address);
}

void interpreted_symbolizer_add(struct interpreted_symbolizer *symbolizer,
                                const struct record *record, byte_vec *out)
{
    struct words chain = record->sample.chain;
    if (!interpreters_were_met(symbolizer->interpreters))
        return;
    if (is_interpreted_address(record->sample.ip))
        add_frame(symbolizer, record, record->sample.ip, out);
    for (size_t i = 0; i < chain.count; i++)
        if (is_interpreted_address(chain.items[i]))
            add_frame(symbolizer, record, chain.items[i] - 1, out);
}

void interpreted_symbolizer_free(struct interpreted_symbolizer *symbolizer)
{
    name_table_free(&symbolizer->names);
    map_free(&symbolizer->named);
    map_free(&symbolizer->whole_names);
    interner_free(&symbolizer->texts);
}
