#include "symbols/file_names.h"

#include "binaries/debug_files.h"
#include "elf/go_table.h"
#include "elf/mini_debug.h"
#include "elf/symbols.h"
#include "symbols/folded_code.h"

struct file_names file_names_open(struct binaries *binaries, struct binary *binary,
                                  bool wants_source)
{
    const struct elf_file *file = binary->file;
    struct file_names names = {.file = file, .wants_source = wants_source};
    const struct elf_file *rich =
        elf_has_symbols(file) ? file : binary_debug_file(binaries, binary);
    if (rich && elf_has_symbols(rich))
        names.with_symbols = rich;
    if (!wants_source)
        return names;
    rich = elf_has_debug_section(file, "info") ? file : binary_debug_file(binaries, binary);
    if (rich && binary_find_shared_debug_file(binaries, binary, rich)) {
        names.with_source = rich;
        names.shared_source = binary->shared_debug_file;
        names.package = binary_find_package(binaries, binary);
        names.folder = binary_folder(binaries, binary);
    } else if (rich) {
        names.missing_part = "supplementary debug file";
    }
    return names;
}

static void load_symbols(struct file_names *names, uint64_t last)
{
    if (names->with_symbols) {
        elf_add_symbols(names->with_symbols, SHT_SYMTAB, last, &names->table);
        return;
    }
    elf_add_symbols(names->file, SHT_DYNSYM, last, &names->table);
    names->mini_debug = elf_open_mini_debug(names->file);
    if (names->mini_debug)
        elf_add_symbols(names->mini_debug, SHT_SYMTAB, last, &names->table);
}

static uint64_t end_of_code(const struct elf_file *file)
{
    uint64_t end = 0;
    for (struct section section = {0}; elf_file_next_section(file, &section);)
        if (section.header.sh_flags & SHF_EXECINSTR)
            end = MAX(end, section.header.sh_addr + section.header.sh_size);
    return end;
}

/* Prepares for only these rising addresses, unless they are NULL. */
static void load(struct file_names *names, const u64_vec *addresses)
{
    if (names->is_loaded)
        return;
    names->is_loaded = true;
    /* Most symbols may be those of data, which follows. */
    load_symbols(names, addresses && addresses->count
                            ? MAX(end_of_code(names->file), vec_last(addresses))
                            : UINT64_MAX);
    if (addresses)
        symbol_table_narrow(&names->table, addresses);
    symbol_table_seal(&names->table);
    names->plt = plt_read(names->file, &names->table);
    names->linker_folds = linker_can_fold(names->file);
    names->go = go_table_open(names->file);
    if (names->with_source)
        names->source = source_index_open(names->with_source, names->shared_source);
    if (names->source)
        source_index_locate_splits(names->source, names->package, names->folder);
}

/* The linker's stubs belong to no unit, and it would take a search of all to find that out. */
static bool may_have_source(const struct file_names *names, uint64_t address)
{
    return !plt_find(&names->plt, address);
}

static uint64_t unit_of(struct file_names *names, uint64_t offset)
{
    uint64_t address;
    return elf_file_address(names->file, offset, &address) && may_have_source(names, address)
               ? source_index_unit_number(names->source, address)
               : 0;
}

struct turn {
    uint64_t number, offset;
};

static int compare_turns(const void *left, const void *right)
{
    const struct turn *a = left;
    const struct turn *b = right;
    return COMPARE(a->number, b->number) ?: COMPARE(a->offset, b->offset);
}

static void sort_by_unit(struct file_names *names, u64_vec *offsets)
{
    VEC(struct turn) turns = {0};
    vec_for_each (offset, offsets)
        vec_push(&turns, (struct turn){.number = unit_of(names, *offset), .offset = *offset});
    vec_sort(&turns, compare_turns);
    for (size_t i = 0; i < turns.count; i++)
        offsets->items[i] = turns.items[i].offset;
    vec_free(&turns);
}

void file_names_expect(struct file_names *names, u64_vec *offsets)
{
    u64_vec addresses = {0};
    vec_for_each (offset, offsets) {
        uint64_t address;
        if (elf_file_address(names->file, *offset, &address))
            vec_push(&addresses, address);
    }
    vec_sort(&addresses, compare_u64);
    load(names, &addresses);
    size_t kept = 0;
    vec_for_each (address, &addresses)
        if (may_have_source(names, *address))
            addresses.items[kept++] = *address;
    addresses.count = kept;
    if (names->source) {
        source_index_expect(names->source, &addresses);
        sort_by_unit(names, offsets);
    }
    vec_free(&addresses);
}

bool file_names_symbol(struct file_names *names, uint64_t address, struct symbol *symbol)
{
    load(names, NULL);
    struct go_function function;
    if (go_table_function(names->go, address, &function)) {
        *symbol =
            (struct symbol){.start = function.start, .end = function.end, .name = function.name};
        return true;
    }
    /* mold has names of its own for the stubs. */
    const struct symbol *found =
        plt_find(&names->plt, address) ?: symbol_table_find(&names->table, address);
    if (found)
        *symbol = *found;
    return found;
}

const char *file_names_folded_with(struct file_names *names, const struct symbol *symbol)
{
    const char *others = map_get(&names->folded, symbol->start).pointer;
    if (!others) {
        others = names->go ? "" : folded_with(&names->table, symbol, names->linker_folds) ?: "";
        map_put_pointer(&names->folded, symbol->start, others);
    }
    return *others ? others : NULL;
}

void file_names_source(struct file_names *names, uint64_t address, bool with_lines,
                       source_frame_vec *frames)
{
    load(names, NULL);
    if (names->source && may_have_source(names, address))
        source_index_find(names->source, address, with_lines, frames);
    if (names->source && source_index_lacks_split_unit(names->source))
        names->missing_part = ".dwo files or .dwp package";
    if (!frames->count && names->wants_source)
        go_table_find(names->go, address, frames);
}

void file_names_unload(struct file_names *names)
{
    symbol_table_free(&names->table);
    map_free(&names->folded);
    plt_free(&names->plt);
    source_index_close(names->source);
    elf_file_close(names->mini_debug);
    free(names->go);
    names->source = NULL;
    names->mini_debug = NULL;
    names->go = NULL;
    names->is_loaded = false;
}
