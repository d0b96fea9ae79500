#include "symbols/symbols.h"

#include "base/workers.h"
#include "binaries/debug_files.h"
#include "binaries/search.h"
#include "symbols/demangle.h"
#include "symbols/embedded.h"
#include "symbols/file_names.h"
#include "symbols/generated.h"
#include "symbols/kernel.h"

#include <pthread.h>

/* Each that is being read has its tables in memory. */
#define FILES_AT_ONCE 4
/* About how much longer an address takes in debug information than among symbols. */
#define COST_OF_SOURCE 100

struct binary_names {
    struct map by_offset;
    u64_vec wanted;          /* offsets */
    struct file_names *file; /* once it has been found */
    struct map shown_names;  /* a mangled name as found -> as shown */
};

struct symbols {
    struct binaries *binaries;
    struct symbol_options options;
    VEC(struct binary_names) by_binary;
    struct embedded_names embedded;
    struct kernel_symbols kernel;
    struct generated_names generated;

    struct source_index *kernel_source;
    source_frame_vec found;
    struct interner adopted_keys;
    VEC(const struct names *) adopted; /* by key */

    pthread_mutex_t lock; /* for these two, while several files are read at once */
    struct interner strings;
    struct arena arena;
};

static const struct source_frame nameless_frame;
static const struct names nameless = {.count = 1, .frames = &nameless_frame};

struct symbols *symbols_open(struct binaries *binaries, const struct symbol_options *options,
                             struct error *error)
{
    struct symbols *symbols = xcalloc(1, sizeof *symbols);
    symbols->binaries = binaries;
    symbols->options = *options;
    pthread_mutex_init(&symbols->lock, NULL);
    if (kernel_symbols_open(&symbols->kernel, options->kallsyms, options->vmlinux, error))
        return symbols;
    symbols_close(symbols);
    return NULL;
}

static bool wants_source(const struct symbols *symbols)
{
    return symbols->options.inlines || symbols->options.lines;
}

static bool open_file(struct symbols *symbols, struct binary *binary, struct binary_names *own)
{
    if (!binary_file(symbols->binaries, binary))
        return false;
    if (!own->file) {
        own->file = arena_alloc(&symbols->arena, sizeof *own->file);
        *own->file = file_names_open(symbols->binaries, binary, wants_source(symbols));
    }
    return true;
}

/* What is known of a place. */
struct finding {
    uint64_t address;         /* in the symbol's terms */
    struct symbol symbol;     /* has no name if there is none */
    source_frame_vec *frames; /* receives its source, unless NULL */
};

static void find_in_file(struct file_names *file, bool with_lines, struct finding *found)
{
    if (!elf_file_address(file->file, found->address, &found->address))
        return;
    file_names_symbol(file, found->address, &found->symbol);
    if (found->frames)
        file_names_source(file, found->address, with_lines, found->frames);
}

static void find_in_kernel(struct symbols *symbols, struct binary *binary, struct finding *found)
{
    kernel_symbols_find(&symbols->kernel, symbols->binaries, binary, &found->address,
                        &found->symbol);
    const struct elf_file *vmlinux = symbols->kernel.vmlinux;
    if (!vmlinux || binary->key.kind != BINARY_KERNEL || !wants_source(symbols) || !found->frames)
        return;
    symbols->kernel_source = symbols->kernel_source ?: source_index_open(vmlinux, NULL);
    if (symbols->kernel_source)
        source_index_find(symbols->kernel_source, found->address, symbols->options.lines,
                          found->frames);
}

static void find_on_this_machine(struct symbols *symbols, struct binary *binary,
                                 struct finding *found)
{
    struct binary_names *own = vec_slot(&symbols->by_binary, binary->id);
    if (binary_is_kernel(binary)) {
        find_in_kernel(symbols, binary, found);
    } else if (binary->key.kind == BINARY_JIT) {
        found->symbol =
            generated_find(&symbols->generated, symbols->binaries, binary, found->address);
    } else if (open_file(symbols, binary, own)) {
        find_in_file(own->file, symbols->options.lines, found);
    }
}

/* The result points into the finding's frames. */
static struct names names_in(const struct finding *found)
{
    source_frame_vec *frames = found->frames;
    if (!frames->count)
        vec_push(frames, nameless_frame);
    /* The symbol is what other tools show, and it tells a function's clones apart. */
    if (found->symbol.name)
        vec_last(frames).function = found->symbol.name;
    return (struct names){found->symbol.name ? found->address - found->symbol.start : 0,
                          (uint32_t)frames->count, frames->items};
}

static struct names names_on_this_machine(struct symbols *symbols, struct binary *binary,
                                          uint64_t offset)
{
    struct finding found = {offset, .frames = &symbols->found};
    found.frames->count = 0;
    if (binary->key.kind == BINARY_KERNEL_JIT)
        found.symbol = (struct symbol){binary->key.base, .name = binary->path};
    else
        find_on_this_machine(symbols, binary, &found);
    return names_in(&found);
}

static const char *shown_name(struct symbols *symbols, struct binary_names *own, const char *name)
{
    if (!name)
        return NULL;
    if (symbols->options.keep_mangled || !may_be_mangled(name))
        return intern_text(&symbols->strings, name);
    const char *shown = map_get(&own->shown_names, (uintptr_t)name).pointer;
    if (!shown) {
        char *demangled = demangle(name);
        shown = intern_text(&symbols->strings, demangled ?: name);
        map_put_pointer(&own->shown_names, (uintptr_t)name, shown);
        free(demangled);
    }
    return shown;
}

static const struct names *make_lasting(struct symbols *symbols, struct binary_names *own,
                                        struct names found)
{
    if (found.count == 1 && !found.frames->function && !found.frames->file && !found.frames->line)
        return &nameless;
    struct source_frame *frames = arena_alloc(&symbols->arena, found.count * sizeof *frames);
    uint32_t count = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        struct source_frame frame = found.frames[i];
        if (i + 1 < found.count && (!symbols->options.inlines || !frame.function))
            continue;
        /* Without its inlined calls, a function still shows the line that ran. */
        struct source_frame place = symbols->options.inlines ? frame : found.frames[0];
        frames[count].function = shown_name(symbols, own, frame.function);
        frames[count].file = place.file ? intern_text(&symbols->strings, place.file) : NULL;
        frames[count++].line = place.line;
    }
    return arena_copy(&symbols->arena, &(struct names){found.distance, count, frames},
                      sizeof found);
}

static struct names look_up(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    bool overridden =
        binary_is_kernel(binary) && (symbols->options.kallsyms || symbols->options.vmlinux);
    const struct names *stored =
        overridden ? NULL : embedded_find(&symbols->embedded, symbols->binaries, binary, offset);
    if (!stored) {
        binary->is_needed = true;
        return names_on_this_machine(symbols, binary, offset);
    }
    bool has_name = names_outer(stored)->function;
    if (symbols->embedded.has_lines.items[binary->id] ||
        (has_name && (binary->key.kind != BINARY_FILE || !wants_source(symbols))))
        return *stored;

    /* Debug files may have been installed since. If not, what is lacking is no news. */
    if (has_name && !binary_debug_file(symbols->binaries, binary))
        return *stored;
    struct names found = names_on_this_machine(symbols, binary, offset);
    return names_outer(&found)->function ? found : *stored;
}

const struct names *symbols_find(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    if (!binary)
        return &nameless;
    struct binary_names *own = vec_slot(&symbols->by_binary, binary->id);
    const struct names *names = map_get(&own->by_offset, offset).pointer;
    if (!names) {
        names = make_lasting(symbols, own, look_up(symbols, binary, offset));
        map_put_pointer(&own->by_offset, offset, names);
    }
    return names;
}

/* A process may have many later generations of code, for which its names are read only once. */
static bool is_read_in_bulk(const struct binary *binary)
{
    return binary->key.kind == BINARY_FILE || binary_is_kernel(binary) ||
           (binary->key.kind == BINARY_JIT && !binary->key.file.generation);
}

void symbols_want(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    if (!binary || !is_read_in_bulk(binary) || symbols_peek(symbols, binary, offset) ||
        embedded_find(&symbols->embedded, symbols->binaries, binary, offset))
        return;
    struct binary_names *own = vec_slot(&symbols->by_binary, binary->id);
    vec_push(&own->wanted, offset);
}

struct jobs {
    struct symbols *symbols;
    VEC(struct binary_names *) files;
};

static void keep_found(struct symbols *symbols, struct binary_names *own, uint64_t offset,
                       struct names found)
{
    pthread_mutex_lock(&symbols->lock);
    const struct names *names = make_lasting(symbols, own, found);
    pthread_mutex_unlock(&symbols->lock);
    map_put_pointer(&own->by_offset, offset, names);
}

static void find_wanted_in_file(struct symbols *symbols, struct binary_names *own)
{
    source_frame_vec frames = {0};
    file_names_expect(own->file, &own->wanted);
    map_reserve(&own->by_offset, own->wanted.count);
    vec_for_each (offset, &own->wanted) {
        struct finding found = {*offset, .frames = &frames};
        frames.count = 0;
        find_in_file(own->file, symbols->options.lines, &found);
        keep_found(symbols, own, *offset, names_in(&found));
    }
    vec_free(&frames);
    file_names_unload(own->file);
    map_free(&own->shown_names);
}

/* How far the wanted addresses lie from the kernel's base; UINT64_MAX if any is in a module. */
static uint64_t reach_into_kernel(const struct symbols *symbols)
{
    uint64_t reach = 0;
    for (size_t id = 0; id < symbols->by_binary.count; id++) {
        const struct binary_key *key = &symbols->binaries->all.items[id]->key;
        if (key->kind != BINARY_KERNEL && key->kind != BINARY_MODULE)
            continue;
        vec_for_each (address, &symbols->by_binary.items[id].wanted)
            reach = MAX(reach, key->kind == BINARY_KERNEL ? *address - key->base : UINT64_MAX);
    }
    return reach;
}

static void find_wanted_in_kernel(struct symbols *symbols)
{
    kernel_symbols_confine(&symbols->kernel, reach_into_kernel(symbols));
    for (size_t id = 0; id < symbols->by_binary.count; id++) {
        struct binary_names *own = &symbols->by_binary.items[id];
        struct binary *binary = symbols->binaries->all.items[id];
        if (!binary_is_kernel(binary))
            continue;
        vec_for_each (offset, &own->wanted)
            keep_found(symbols, own, *offset, look_up(symbols, binary, *offset));
        map_free(&own->shown_names);
    }
    kernel_symbols_unload(&symbols->kernel);
}

static void find_wanted_in_generated(struct symbols *symbols, const struct binary *binary,
                                     struct binary_names *own)
{
    vec_sort(&own->wanted, compare_u64);
    struct jit_table table =
        generated_read(&symbols->generated, symbols->binaries, binary, &own->wanted);
    map_reserve(&own->by_offset, own->wanted.count);
    vec_for_each (address, &own->wanted) {
        struct finding found = {*address, generated_symbol(&table, *address), &symbols->found};
        symbols->found.count = 0;
        keep_found(symbols, own, *address, names_in(&found));
    }
    jit_table_free(&table);
    map_free(&own->shown_names);
}

/* The kernel comes first, so that its long list makes room for the files' tables. */
static void run_job(void *context, size_t index)
{
    const struct jobs *jobs = context;
    if (index)
        find_wanted_in_file(jobs->symbols, jobs->files.items[index - 1]);
    else
        find_wanted_in_kernel(jobs->symbols);
}

static size_t cost_of(const struct binary_names *own)
{
    return own->wanted.count * (own->file->with_source ? COST_OF_SOURCE : 1);
}

static int compare_dearest_first(const void *left, const void *right)
{
    return COMPARE(cost_of(*(struct binary_names *const *)right),
                   cost_of(*(struct binary_names *const *)left));
}

void symbols_find_wanted(struct symbols *symbols)
{
    struct jobs jobs = {symbols};
    for (size_t id = 0; id < symbols->by_binary.count; id++) {
        struct binary_names *own = &symbols->by_binary.items[id];
        struct binary *binary = symbols->binaries->all.items[id];
        if (!own->wanted.count || binary_is_kernel(binary))
            continue;
        if (binary->key.kind == BINARY_JIT) {
            binary->is_needed = true;
            find_wanted_in_generated(symbols, binary, own);
        } else if (open_file(symbols, binary, own)) {
            binary->is_needed = true;
            vec_push(&jobs.files, own);
        }
    }
    vec_sort(&jobs.files, compare_dearest_first);
    run_in_parallel(worker_count(MIN(usable_cpu_count(), FILES_AT_ONCE)), 1 + jobs.files.count,
                    run_job, &jobs);
    vec_free(&jobs.files);
    vec_for_each (own, &symbols->by_binary)
        vec_free(&own->wanted);
}

const struct names *symbols_peek(const struct symbols *symbols, const struct binary *binary,
                                 uint64_t offset)
{
    if (!binary)
        return &nameless;
    return binary->id < symbols->by_binary.count
               ? map_get(&symbols->by_binary.items[binary->id].by_offset, offset).pointer
               : NULL;
}

const struct names *symbols_adopt(struct symbols *symbols, const struct names *names)
{
    source_frame_vec *frames = &symbols->found;
    u64_vec key = {0};
    frames->count = 0;
    vec_append(frames, names->frames, names->count);
    vec_push(&key, names->distance);
    vec_for_each (frame, frames) {
        frame->function = frame->function ? intern_text(&symbols->strings, frame->function) : NULL;
        frame->file = frame->file ? intern_text(&symbols->strings, frame->file) : NULL;
        uint64_t words[] = {(uintptr_t)frame->function, (uintptr_t)frame->file, frame->line};
        vec_append(&key, words, COUNT_OF(words));
    }
    uint32_t id = intern(&symbols->adopted_keys, key.items, key.count * sizeof *key.items);
    vec_free(&key);
    if (id == symbols->adopted.count) {
        struct names *copy = arena_copy(&symbols->arena, names, sizeof *names);
        copy->frames =
            arena_copy(&symbols->arena, frames->items, names->count * sizeof *frames->items);
        vec_push(&symbols->adopted, copy);
    }
    return symbols->adopted.items[id];
}

bool symbols_are_past_limit(const struct symbols *symbols)
{
    return symbols->embedded.is_past_limit;
}

void symbols_expect_kernel(struct symbols *symbols)
{
    const struct metadata *metadata = symbols->binaries->sources.metadata;
    if (metadata && !metadata->name_tables.count)
        kernel_symbols_expect(&symbols->kernel, symbols->binaries);
}

struct function_extent symbols_extent(struct symbols *symbols, struct binary *binary,
                                      uint64_t offset)
{
    struct finding found = {offset};
    find_on_this_machine(symbols, binary, &found);
    if (!found.symbol.name)
        return (struct function_extent){0};
    bool is_kernel = binary->key.kind == BINARY_KERNEL;
    return (struct function_extent){is_kernel ? symbols->kernel.vmlinux : binary->file,
                                    found.symbol.start, found.symbol.end, found.address};
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    vec_for_each (own, &symbols->by_binary) {
        map_free(&own->by_offset);
        map_free(&own->shown_names);
        if (own->file)
            file_names_unload(own->file);
    }
    generated_free(&symbols->generated);
    vec_free(&symbols->by_binary);
    embedded_free(&symbols->embedded);
    source_index_close(symbols->kernel_source);
    kernel_symbols_close(&symbols->kernel);
    vec_free(&symbols->found);
    interner_free(&symbols->adopted_keys);
    vec_free(&symbols->adopted);
    interner_free(&symbols->strings);
    arena_free(&symbols->arena);
    free(symbols);
}
