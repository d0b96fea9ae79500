#include "symbols/variables.h"

#include "binaries/debug_files.h"
#include "binaries/search.h"
#include "elf/symbols.h"

/* Only code is known to be mapped, but a binary's data follows that. */
static const struct mapping *code_before(const struct address_space *space, uint64_t address)
{
    size_t rank = vec_rank(&space->runs, start, address);
    const struct mapping_run *run = rank ? space->runs.items[rank - 1].run : NULL;
    return run ? &run->items[vec_rank(run, start, address) - 1] : NULL;
}

static struct symbol_table *read_variables(struct binaries *binaries, struct binary *binary,
                                           const struct elf_file *file)
{
    struct symbol_table *table = xcalloc(1, sizeof *table);
    if (!elf_add_symbols(file, SHT_SYMTAB, UINT64_MAX, table)) {
        const struct elf_file *debug_file = binary_debug_file(binaries, binary);
        if (!debug_file || !elf_add_symbols(debug_file, SHT_SYMTAB, UINT64_MAX, table))
            elf_add_symbols(file, SHT_DYNSYM, UINT64_MAX, table);
    }
    uint64_t data = UINT64_MAX;
    vec_for_each (segment, &file->segments)
        data = segment->is_writable ? MIN(data, segment->address) : data;
    struct symbol_table all = *table;
    *table = (struct symbol_table){0};
    vec_for_each (symbol, &all.symbols)
        if (symbol->start >= data && !symbol->is_open)
            vec_push(&table->symbols, *symbol);
    symbol_table_free(&all);
    symbol_table_seal(table);
    return table;
}

struct variable variables_find(struct variables *variables, struct binaries *binaries,
                               const struct address_space *space, uint64_t address)
{
    const struct mapping *code = code_before(space, address);
    const struct elf_file *file =
        code && code->binary->key.kind == BINARY_FILE ? binary_file(binaries, code->binary) : NULL;
    const struct elf_segment *text = NULL;
    for (size_t i = 0; file && i < file->segments.count; i++) {
        const struct elf_segment *segment = &file->segments.items[i];
        if (!text && segment->is_executable && code->offset < segment->offset + segment->size)
            text = segment;
    }
    if (!text)
        return (struct variable){0};
    struct symbol_table **table = vec_slot(&variables->tables, code->binary->id);
    *table = *table ?: read_variables(binaries, code->binary, file);
    uint64_t linked = mapping_offset(code, address) - text->offset + text->address;
    const struct symbol *symbol = symbol_table_find(*table, linked);
    return symbol ? (struct variable){.name = symbol->name, .offset = linked - symbol->start}
                  : (struct variable){0};
}

void variables_free(struct variables *variables)
{
    vec_for_each (table, &variables->tables) {
        if (*table)
            symbol_table_free(*table);
        free(*table);
    }
    vec_free(&variables->tables);
}
