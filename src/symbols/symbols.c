#include "symbols/symbols.h"

#include "base/io.h"
#include "base/place.h"
#include "binaries/debug_files.h"
#include "binaries/search.h"
#include "elf/go_table.h"
#include "elf/mini_debug.h"
#include "elf/plt.h"
#include "elf/symbols.h"
#include "symbols/demangle.h"
#include "symbols/embedded.h"
#include "symbols/jit.h"
#include "symbols/kernel.h"

struct binary_names {
    struct map by_offset;
    bool loaded;
    struct symbol_table table;
    struct source_index *source;
    struct elf_file *mini_debug;
    struct go_table *go;
    struct jit_table generated;
};

struct symbols {
    struct binaries *binaries;
    struct symbol_options options;
    VEC(struct binary_names) by_binary;
    struct embedded_names embedded;
    struct kernel_symbols kernel;
    struct map dumps;  /* a process -> its latest jitdump file */
    size_t dumps_seen; /* the binaries that have been searched for those */

    source_frame_vec found;
    struct symbol made_up;  /* the last one found outside a symbol table */
    struct map shown_names; /* a function's name as found -> as shown */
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
    if (kernel_symbols_open(&symbols->kernel, options->kallsyms, options->vmlinux, error))
        return symbols;
    symbols_close(symbols);
    return NULL;
}

static bool wants_source(const struct symbols *symbols)
{
    return symbols->options.inlines || symbols->options.lines;
}

static void load_symbols(struct symbols *symbols, struct binary *binary, struct binary_names *own)
{
    const struct elf_file *file = binary->file;
    if (elf_add_symbols(file, SHT_SYMTAB, &own->table))
        return;
    const struct elf_file *debug = binary_debug_file(symbols->binaries, binary);
    if (debug && elf_add_symbols(debug, SHT_SYMTAB, &own->table))
        return;
    elf_add_symbols(file, SHT_DYNSYM, &own->table);
    own->mini_debug = elf_open_mini_debug(file);
    if (own->mini_debug)
        elf_add_symbols(own->mini_debug, SHT_SYMTAB, &own->table);
}

static struct source_index *open_source(struct symbols *symbols, struct binary *binary)
{
    const struct elf_file *file = elf_has_debug_section(binary->file, "info")
                                      ? binary->file
                                      : binary_debug_file(symbols->binaries, binary);
    return file && binary_find_shared_debug_file(symbols->binaries, binary, file)
               ? source_index_open(file, binary->shared_debug_file)
               : NULL;
}

static void load_elf(struct symbols *symbols, struct binary *binary, struct binary_names *own)
{
    load_symbols(symbols, binary, own);
    symbol_table_seal(&own->table);
    elf_add_plt_symbols(binary->file, &own->table);
    symbol_table_seal(&own->table);
    own->go = go_table_open(binary->file);
    if (wants_source(symbols))
        own->source = open_source(symbols, binary);
}

static const struct binary *find_dump(struct symbols *symbols, int32_t pid)
{
    while (symbols->dumps_seen < symbols->binaries->all.count) {
        const struct binary *binary = symbols->binaries->all.items[symbols->dumps_seen++];
        int32_t owner = jit_dump_pid(binary->path);
        if (owner)
            map_put_pointer(&symbols->dumps, (uint32_t)owner, binary);
    }
    return map_get(&symbols->dumps, (uint32_t)pid).pointer;
}

/* For a recording that does not carry these names. Without its times, the latest name wins. */
static void load_generated(struct symbols *symbols, const struct binary *binary,
                           struct jit_table *table)
{
    int fd = open_regular_file_guarded(binary->path);
    if (fd >= 0)
        jit_read_map(table, fd, true);
    close_fd(&fd);
    const struct binary *dump = find_dump(symbols, jit_map_pid(binary->path));
    if (dump && (fd = open_regular_file_guarded(dump->path)) >= 0)
        jit_read_dump(table, fd);
    close_fd(&fd);
}

static const struct symbol *make_up(struct symbols *symbols, struct symbol symbol)
{
    symbols->made_up = symbol;
    return &symbols->made_up;
}

static const struct symbol *find_in_file(struct symbols *symbols, const struct binary_names *own,
                                         uint64_t address)
{
    struct go_function function;
    if (go_table_function(own->go, address, &function))
        return make_up(symbols, (struct symbol){function.start, function.end, function.name});
    return symbol_table_find(&own->table, address);
}

/* Returns the symbol at a place, and turns the place into an address in that symbol's terms. */
static const struct symbol *find_symbol(struct symbols *symbols, struct binary *binary,
                                        struct binary_names *own, uint64_t *address)
{
    bool first_use = !own->loaded;
    own->loaded = true;
    if (binary_is_kernel(binary)) {
        const struct elf_file *vmlinux = symbols->kernel.vmlinux;
        if (first_use && vmlinux && binary->key.kind == BINARY_KERNEL && wants_source(symbols))
            own->source = source_index_open(vmlinux, NULL);
        return kernel_symbols_find(&symbols->kernel, symbols->binaries, binary, address);
    }
    if (binary->key.kind == BINARY_JIT) {
        if (first_use)
            load_generated(symbols, binary, &own->generated);
        const struct jit_function *code = jit_find(&own->generated, *address, UINT64_MAX);
        return code ? make_up(symbols, (struct symbol){code->start, code->end, code->name}) : NULL;
    }
    if (!binary_file(symbols->binaries, binary))
        return NULL;
    if (first_use)
        load_elf(symbols, binary, own);
    if (elf_file_address(binary->file, *address, address))
        return find_in_file(symbols, own, *address);
    *address = 0;
    return NULL;
}

/* The result points into `symbols->found`. */
static struct names find_on_this_machine(struct symbols *symbols, struct binary *binary,
                                         uint64_t address)
{
    struct binary_names *own = &symbols->by_binary.items[binary->id];
    source_frame_vec *found = &symbols->found;
    found->count = 0;
    if (binary->key.kind == BINARY_KERNEL_JIT) {
        vec_push(found, (struct source_frame){binary->path});
        return (struct names){address - binary->key.base, 1, found->items};
    }
    const struct symbol *symbol = find_symbol(symbols, binary, own, &address);
    bool is_readable = binary_is_kernel(binary) || !binary->problem;
    if (own->source && is_readable)
        source_index_find(own->source, address, symbols->options.lines, found);
    if (!found->count && is_readable && wants_source(symbols))
        go_table_find(own->go, address, found);
    if (!found->count)
        vec_push(found, nameless_frame);
    /* The symbol is what other tools show, and it tells a function's clones apart. */
    if (symbol)
        vec_last(found).function = symbol->name;
    return (struct names){symbol ? address - symbol->start : 0, (uint32_t)found->count,
                          found->items};
}

static const char *shown_name(struct symbols *symbols, const char *name)
{
    if (!name)
        return NULL;
    const char *shown = map_get(&symbols->shown_names, (uintptr_t)name).pointer;
    if (!shown) {
        char *demangled = symbols->options.keep_mangled ? NULL : demangle(name);
        shown = intern_text(&symbols->strings, demangled ?: name);
        map_put_pointer(&symbols->shown_names, (uintptr_t)name, shown);
        free(demangled);
    }
    return shown;
}

static const struct names *make_lasting(struct symbols *symbols, struct names found)
{
    struct source_frame *frames = arena_alloc(&symbols->arena, found.count * sizeof *frames);
    uint32_t count = 0;
    for (uint32_t i = 0; i < found.count; i++) {
        struct source_frame frame = found.frames[i];
        if (i + 1 < found.count && (!symbols->options.inlines || !frame.function))
            continue;
        /* Without its inlined calls, a function still shows the line that ran. */
        struct source_frame place = symbols->options.inlines ? frame : found.frames[0];
        frames[count].function = shown_name(symbols, frame.function);
        frames[count].file = place.file ? intern_text(&symbols->strings, place.file) : NULL;
        frames[count++].line = place.line;
    }
    return arena_copy(&symbols->arena, &(struct names){found.distance, count, frames},
                      sizeof found);
}

static const struct names *look_up(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    bool overridden =
        binary_is_kernel(binary) && (symbols->options.kallsyms || symbols->options.vmlinux);
    const struct names *stored =
        overridden ? NULL : embedded_find(&symbols->embedded, symbols->binaries, binary, offset);
    if (!stored) {
        binary->is_needed = true;
        return make_lasting(symbols, find_on_this_machine(symbols, binary, offset));
    }
    bool has_name = names_outer(stored)->function;
    if (symbols->embedded.has_lines.items[binary->id] ||
        (has_name && (binary->key.kind != BINARY_FILE || !wants_source(symbols))))
        return make_lasting(symbols, *stored);

    /* Debug files may have been installed since. If not, what is lacking is no news. */
    if (has_name && !binary_debug_file(symbols->binaries, binary))
        return make_lasting(symbols, *stored);
    struct names found = find_on_this_machine(symbols, binary, offset);
    return make_lasting(symbols, names_outer(&found)->function ? found : *stored);
}

const struct names *symbols_find(struct symbols *symbols, struct binary *binary, uint64_t offset)
{
    if (!binary)
        return &nameless;
    struct map *cache = &vec_slot(&symbols->by_binary, binary->id)->by_offset;
    const struct names *names = map_get(cache, offset).pointer;
    if (!names) {
        names = look_up(symbols, binary, offset);
        map_put_pointer(cache, offset, names);
    }
    return names;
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

bool symbols_define(struct symbols *symbols, struct binary *binary, uint64_t offset,
                    const struct names *names)
{
    struct map *cache = &vec_slot(&symbols->by_binary, binary->id)->by_offset;
    const struct names *known = map_get(cache, offset).pointer;
    bool is_same = known && known->count == names->count;
    struct source_frame *frames =
        arena_copy(&symbols->arena, names->frames, names->count * sizeof *frames);
    for (uint32_t i = 0; i < names->count; i++) {
        struct source_frame *frame = &frames[i];
        frame->function = frame->function ? intern_text(&symbols->strings, frame->function) : NULL;
        frame->file = frame->file ? intern_text(&symbols->strings, frame->file) : NULL;
        is_same = is_same && frame->function == known->frames[i].function &&
                  frame->file == known->frames[i].file && frame->line == known->frames[i].line;
    }
    if (known)
        return is_same;
    struct names *copy = arena_copy(&symbols->arena, names, sizeof *names);
    copy->frames = frames;
    map_put_pointer(cache, offset, copy);
    return true;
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
    struct binary_names *own = vec_slot(&symbols->by_binary, binary->id);
    const struct symbol *symbol = find_symbol(symbols, binary, own, &offset);
    if (!symbol)
        return (struct function_extent){0};
    bool is_kernel = binary->key.kind == BINARY_KERNEL;
    return (struct function_extent){is_kernel ? symbols->kernel.vmlinux : binary->file,
                                    symbol->start, symbol->end, offset};
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    vec_for_each (own, &symbols->by_binary) {
        map_free(&own->by_offset);
        symbol_table_free(&own->table);
        source_index_close(own->source);
        elf_file_close(own->mini_debug);
        free(own->go);
        jit_table_free(&own->generated);
    }
    vec_free(&symbols->by_binary);
    embedded_free(&symbols->embedded);
    kernel_symbols_close(&symbols->kernel);
    vec_free(&symbols->found);
    map_free(&symbols->dumps);
    map_free(&symbols->shown_names);
    interner_free(&symbols->strings);
    arena_free(&symbols->arena);
    free(symbols);
}
