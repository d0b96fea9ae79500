#include "symbols/file_names.h"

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

static void load_symbols(struct file_names *names)
{
    if (names->with_symbols) {
        elf_add_symbols(names->with_symbols, SHT_SYMTAB, &names->table);
        return;
    }
    elf_add_symbols(names->file, SHT_DYNSYM, &names->table);
    names->mini_debug = elf_open_mini_debug(names->file);
    if (names->mini_debug)
        elf_add_symbols(names->mini_debug, SHT_SYMTAB, &names->table);
}

static void load(struct file_names *names)
{
    if (names->is_loaded)
        return;
    names->is_loaded = true;
    load_symbols(names);
    symbol_table_seal(&names->table);
    names->plt = plt_read(names->file, &names->table);
    names->go = go_table_open(names->file);
    if (names->with_source)
        names->source = source_index_open(names->with_source, names->shared_source);
}

/* The linker's stubs belong to no unit, and it would take a search of all to find that out. */
static bool may_have_source(const struct file_names *names, uint64_t address)
{
    return !plt_holds(&names->plt, address);
}

void file_names_expect(struct file_names *names, const u64_vec *offsets)
{
    load(names);
    if (!names->source)
        return;
    u64_vec addresses = {0};
    uint64_t address;
    vec_for_each (offset, offsets)
        if (elf_file_address(names->file, *offset, &address) && may_have_source(names, address))
            vec_push(&addresses, address);
    source_index_expect(names->source, &addresses);
    vec_free(&addresses);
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
