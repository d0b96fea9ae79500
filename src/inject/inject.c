#include "inject/inject.h"

#include "base/io.h"
#include "base/text.h"
#include "binaries/search.h"
#include "host/kernel.h"
#include "inject/copy.h"
#include "perfdata/destination.h"
#include "perfdata/input.h"
#include "session/file_source.h"
#include "symbols/embedded.h"

#include <fcntl.h>
#include <libgen.h>
#include <unistd.h>

#define NAMES_IN_A_TABLE 50000
#define TEMPORARY_NAME "a temporary file (TMPDIR says where)"

/* Takes over `fd`. */
static bool read_from(int fd, struct reader_options *input, struct error *error)
{
    bool ok = dup2(fd, STDIN_FILENO) >= 0 || fail_errno(error, "cannot read " TEMPORARY_NAME);
    close_fd(&fd);
    input->path = "-";
    return ok;
}

static bool spool_if_stream(struct reader_options *input, struct error *error)
{
    struct stat status;
    bool is_stdin = text_equal(input->path, "-");
    /* The reader explains a missing file and a terminal. */
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(input->path, &status)) < 0 ||
        !(S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)))
        return true;
    int from = is_stdin ? dup(STDIN_FILENO) : open(input->path, O_RDONLY | O_CLOEXEC);
    int to = from < 0 ? -1 : open_temporary_file();
    uint8_t *buffer = xmalloc(MIB);
    ssize_t size = -1;
    while (to >= 0 && (size = read_some(from, buffer, MIB)) > 0 &&
           write_all(to, buffer, (size_t)size)) {
    }
    free(buffer);
    close_fd(&from);
    if (!size)
        return read_from(to, input, error);
    close_fd(&to);
    return fail_errno(error, "cannot copy %s to " TEMPORARY_NAME, input_display_name(input->path));
}

/* Returns a string to free. A recording names its binaries by whole paths. */
static char *folder_of(const struct destination *destination)
{
    char *path = xstrdup(destination->is_pipe ? "" : destination->name);
    char *folder = realpath(dirname(path), NULL) ?: xstrdup(".");
    free(path);
    return folder;
}

/* Makes the input one that has the mappings. uncork's own recordings name such code already. */
static bool add_jit_maps(struct reader_options *input, const char *folder, struct error *error)
{
    struct reader_options quiet = {.path = input->path, .trust_owner = input->trust_owner};
    struct reader *reader = reader_open(&quiet, error);
    if (!reader)
        return false;
    const struct metadata *original = reader_metadata(reader);
    struct jit_maps maps = {0};
    struct metadata copy = {0};
    bool ok = (original->is_own && original->name_tables.count) ||
              jit_maps_make(&maps, reader, folder, &input->notes, error);
    if (ok && maps.all.count) {
        struct writer_options output = {.fd = open_temporary_file(), .name = TEMPORARY_NAME};
        ok = (output.fd >= 0 || fail_errno(error, "cannot create " TEMPORARY_NAME)) &&
             describe_copy(&copy, original, reader_name(reader), error) &&
             copy_recording(input, &copy, &(struct additions){.jit = &maps}, &output, error);
        if (ok)
            ok = read_from(output.fd, input, error);
        else
            close_fd(&output.fd);
    }
    metadata_free(&copy);
    jit_maps_free(&maps);
    reader_close(reader);
    return ok;
}

/* By binary: the offsets that some sample has in its stack. */
typedef VEC(struct map) sampled_places;

static void add_place(sampled_places *places, struct symbols *symbols, const struct frame *frame)
{
    struct map *offsets = frame->binary ? vec_slot(places, frame->binary->id) : NULL;
    if (!offsets || map_get(offsets, frame->offset).number)
        return;
    map_put_number(offsets, frame->offset, true);
    symbols_want(symbols, frame->binary, frame->offset);
}

static sampled_places find_places(struct sample_source *source)
{
    sampled_places places = {0};
    for (struct resolved_sample sample; source_next(source, &sample);) {
        struct frame leaf = source_leaf(source, &sample);
        const struct stack *stack = source_stack(source, &sample);
        add_place(&places, source->symbols, &leaf);
        vec_for_each (frame, &stack->frames)
            add_place(&places, source->symbols, frame);
    }
    symbols_find_wanted(source->symbols);
    return places;
}

static void add_names(struct additions *additions, struct sample_source *source,
                      const sampled_places *places)
{
    struct name_table table = {0};
    size_t count = 0;
    for (size_t id = 0; id < places->count; id++) {
        struct binary *binary = source->binaries.all.items[id];
        map_for_each (entry, &places->items[id]) {
            const struct names *names = symbols_find(source->symbols, binary, entry->key);
            if (!names_outer(names)->function)
                continue;
            name_table_add(&table, &binary->key, entry->key, names);
            if (++count % NAMES_IN_A_TABLE == 0)
                name_table_finish(&table, vec_extend(&additions->name_tables, 1));
        }
    }
    if (count % NAMES_IN_A_TABLE)
        name_table_finish(&table, vec_extend(&additions->name_tables, 1));
}

/* `modules` are the running kernel's, and NULL if that is not the recorded one. */
static struct build_id find_build_id(struct binaries *binaries, struct binary *binary,
                                     const kernel_module_vec *modules)
{
    struct build_id recorded = binary_build_id(binaries, binary);
    if (recorded.size)
        return recorded;
    if (binary->key.kind == BINARY_KERNEL && modules)
        return kernel_build_id(&(struct host){0});
    for (size_t i = 0; binary->key.kind == BINARY_MODULE && modules && i < modules->count; i++)
        if (text_equal(modules->items[i].name, binary->name))
            return modules->items[i].build_id;
    const struct elf_file *file = binary_file(binaries, binary);
    return file ? file->build_id : recorded;
}

static void add_build_ids(struct metadata *copy, struct binaries *binaries,
                          const sampled_places *places, bool of_all)
{
    kernel_module_vec modules = {0};
    bool is_this_kernel = binaries_from_this_kernel(binaries);
    if (is_this_kernel)
        kernel_modules(&(struct host){0}, &modules, &copy->arena);
    vec_for_each (each, &binaries->all) {
        struct binary *binary = *each;
        if (!of_all && (binary->id >= places->count || !places->items[binary->id].count))
            continue;
        struct recorded_binary entry = {
            .path = binary->path,
            .build_id = find_build_id(binaries, binary, is_this_kernel ? &modules : NULL),
            .cpu_mode = binary_is_kernel(binary) ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER};
        if (entry.build_id.size)
            metadata_add_binary(copy, entry);
    }
    vec_free(&modules);
}

static bool write_copy(const struct inject_options *options, struct sample_source *source,
                       const struct destination *destination, struct error *error)
{
    struct metadata copy = {.is_pipe = destination->is_pipe};
    struct additions additions = {0};
    sampled_places places = find_places(source);
    if (!source->metadata->name_tables.count)
        add_names(&additions, source, &places);
    bool ok =
        source_check(source, error) && describe_copy(&copy, source->metadata, source->name, error);
    if (ok && (options->build_ids || options->all_build_ids || options->jit))
        add_build_ids(&copy, &source->binaries, &places, options->all_build_ids);
    struct reader_options quiet = options->source.input;
    quiet.notes = (struct notes){0};
    ok = ok &&
         copy_recording(&quiet, &copy, &additions,
                        &(struct writer_options){.fd = destination->fd, .name = destination->name},
                        error);
    vec_for_each (offsets, &places)
        map_free(offsets);
    vec_for_each (table, &additions.name_tables)
        vec_free(table);
    vec_free(&places);
    vec_free(&additions.name_tables);
    metadata_free(&copy);
    return ok;
}

bool inject(const struct inject_options *given, struct error *error)
{
    struct inject_options options = *given;
    struct reader_options *input = &options.source.input;
    struct symbol_options *symbols = &options.source.symbols;
    symbols->inlines = symbols->lines = symbols->keep_mangled = symbols->keep_interpreter = true;

    struct destination destination;
    bool ok = destination_open(&destination, options.output, IF_EXISTS_KEEP_OLD, error) &&
              spool_if_stream(input, error);
    if (ok && options.jit) {
        char *folder = folder_of(&destination);
        ok = add_jit_maps(input, folder, error);
        free(folder);
    }
    struct reader *reader = ok ? reader_open(input, error) : NULL;
    struct sample_source *source = reader ? file_source_open(reader, &options.source, error) : NULL;
    ok = source && write_copy(&options, source, &destination, error) &&
         destination_commit(&destination, error);
    source_close(source);
    struct error unheard;
    return destination_close(&destination, ok ? error : &unheard) && ok;
}
