#include "symbols/file_names.h"

#include "base/sort.h"
#include "binaries/debug_files.h"
#include "elf/go_table.h"
#include "elf/mini_debug.h"
#include "elf/symbols.h"

struct file_names file_names_open(struct binaries *binaries, struct binary *binary,
                                  bool wants_source)
{
    const struct elf_file *file = binary->file;
    struct file_names names = {file, .wants_source = wants_source};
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

static void load_tables(struct file_names *names, uint64_t last)
{
    names->is_loaded = true;
    load_symbols(names, last);
    symbol_table_seal(&names->table);
    names->plt = plt_read(names->file, &names->table);
    names->go = go_table_open(names->file);
}

static void load_source(struct file_names *names)
{
    if (names->with_source)
        names->source = source_index_open(names->with_source, names->shared_source);
}

static void load(struct file_names *names)
{
    if (names->is_loaded)
        return;
    load_tables(names, UINT64_MAX);
    load_source(names);
}

/* The linker's stubs belong to no unit, and it would take a search of all to find that out. */
static bool may_have_source(const struct file_names *names, uint64_t address)
{
    return !plt_holds(&names->plt, address);
}

static uint64_t end_of_code(const struct elf_file *file)
{
    uint64_t end = 0;
    for (struct section section = {0}; elf_file_next_section(file, &section);)
        if (section.header.sh_flags & SHF_EXECINSTR)
            end = MAX(end, section.header.sh_addr + section.header.sh_size);
    return end;
}

/* By unit, since one is indexed at a time; or by address, which keeps the search of symbols in the
 * processor's cache. */
static uint64_t turn_of(struct file_names *names, uint64_t offset)
{
    uint64_t address;
    if (!names->source)
        return offset;
    return elf_file_address(names->file, offset, &address) && may_have_source(names, address)
               ? source_index_unit_number(names->source, address)
               : 0;
}

static void sort_by_turn(struct file_names *names, u64_vec *offsets)
{
    struct keyed *order = xcalloc(offsets->count, sizeof *order);
    for (uint32_t i = 0; i < offsets->count; i++)
        order[i] = (struct keyed){turn_of(names, offsets->items[i]), i};
    sort_keyed(order, offsets->count);
    uint64_t *sorted = sort_gather(order, offsets->count, offsets->items, sizeof *sorted);
    free(offsets->items);
    *offsets = (u64_vec){sorted, offsets->count, offsets->count};
    free(order);
}

void file_names_expect(struct file_names *names, u64_vec *offsets)
{
    /* Most symbols may be those of data, which follows. Any function may give a stub its name. */
    uint64_t last = end_of_code(names->file);
    u64_vec addresses = {0};
    vec_reserve(&addresses, offsets->count);
    vec_for_each (offset, offsets) {
        uint64_t address;
        if (elf_file_address(names->file, *offset, &address)) {
            vec_push(&addresses, address);
            last = MAX(last, address);
        }
    }
    if (!names->is_loaded) {
        load_tables(names, last);
        if (names->with_source) /* which can then use that memory */
            symbol_table_narrow(&names->table, &addresses);
        load_source(names);
    }
    size_t kept = 0;
    vec_for_each (address, &addresses)
        if (may_have_source(names, *address))
            addresses.items[kept++] = *address;
    addresses.count = kept;
    if (names->source)
        source_index_expect(names->source, &addresses);
    vec_free(&addresses);
    sort_by_turn(names, offsets);
}

bool file_names_symbol(struct file_names *names, uint64_t address, struct symbol *symbol)
{
    load(names);
    struct go_function function;
    if (go_table_function(names->go, address, &function)) {
        *symbol = (struct symbol){function.start, function.end, function.name};
        return true;
    }
    /* mold has names of its own for the stubs. */
    return (plt_holds(&names->plt, address) &&
            symbol_table_get(&names->plt.stubs, address, symbol)) ||
           symbol_table_get(&names->table, address, symbol);
}

void file_names_source(struct file_names *names, uint64_t address, bool with_lines,
                       source_frame_vec *frames)
{
    load(names);
    if (names->source && may_have_source(names, address))
        source_index_find(names->source, address, with_lines, frames);
    if (!frames->count && names->wants_source)
        go_table_find(names->go, address, frames);
}

void file_names_unload(struct file_names *names)
{
    symbol_table_free(&names->table);
    plt_free(&names->plt);
    source_index_close(names->source);
    elf_file_close(names->mini_debug);
    free(names->go);
    *names = (struct file_names){names->file, names->with_symbols, names->with_source,
                                 names->shared_source, names->wants_source};
}
