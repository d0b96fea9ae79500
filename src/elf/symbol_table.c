#include "elf/symbol_table.h"

/* How far back to look for a symbol that encloses smaller ones. */
#define NESTING_LIMIT 8

/* An address is named by a symbol whose size covers it, or else by the nearest one below. */
static void keep_names_of(struct symbol_table *table, const u64_vec *addresses)
{
    uint32_t *next_address = xcalloc(table->symbols.count, sizeof *next_address);
    uint64_t *nearest_start = xcalloc(addresses->count + 1, sizeof *nearest_start);
    for (size_t i = 0; i < table->symbols.count; i++) {
        uint64_t start = table->symbols.items[i].start;
        size_t next = start ? u64_rank(addresses, start - 1) : 0;
        next_address[i] = (uint32_t)next;
        nearest_start[next] = MAX(nearest_start[next], start);
    }
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++) {
        const struct symbol *symbol = &table->symbols.items[i];
        size_t next = next_address[i];
        bool covers =
            !symbol->is_open && next < addresses->count && addresses->items[next] < symbol->end;
        if (covers || symbol->start == nearest_start[next])
            table->symbols.items[kept++] = *symbol;
    }
    table->symbols.items = xrealloc(table->symbols.items, kept, sizeof(struct symbol));
    table->symbols.count = table->symbols.capacity = kept;
    free(nearest_start);
    free(next_address);
}

void symbol_table_narrow(struct symbol_table *table, const u64_vec *addresses)
{
    u64_vec needed = {0};
    vec_append(&needed, addresses->items, addresses->count);
    vec_for_each (symbol, &table->symbols)
        if (symbol->is_indirect)
            vec_push(&needed, symbol->start);
    if (needed.count > addresses->count)
        vec_sort(&needed, compare_u64);
    keep_names_of(table, &needed);
    vec_free(&needed);
}

static int compare_symbols(const void *left, const void *right)
{
    const struct symbol *a = left;
    const struct symbol *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->number, b->number);
}

/* Among aliases, perf shows one that is sized, strong and global; then the one that looks public,
 * and then the longer. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    return (COMPARE(b->is_open, a->is_open) ?: COMPARE(b->is_weak, a->is_weak) ?: COMPARE(b->is_local, a->is_local) ?: COMPARE(strspn(b->name, "_"), strspn(a->name, "_"))
                ?: COMPARE(strlen(a->name), strlen(b->name))) > 0;
}

void symbol_table_seal(struct symbol_table *table)
{
    for (uint32_t i = 0; i < table->symbols.count; i++)
        table->symbols.items[i].number = i;
    vec_sort(&table->symbols, compare_symbols);
    size_t kept = 0;
    vec_for_each (symbol, &table->symbols) {
        struct symbol *last = kept ? &table->symbols.items[kept - 1] : NULL;
        if (last && last->start == symbol->start) {
            bool wins = is_better(symbol, last);
            vec_push(&table->aliases, wins ? *last : *symbol);
            if (wins)
                *last = *symbol;
            continue;
        }
        /* A label inside a function does not split it. */
        if (last && !last->is_open && symbol->is_open && symbol->start < last->end)
            continue;
        if (last && last->is_open)
            last->end = MIN(last->end, symbol->start);
        table->symbols.items[kept++] = *symbol;
    }
    table->symbols.count = kept;
}

const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address)
{
    size_t rank = vec_rank(&table->symbols, start, address);
    for (size_t back = 1; back <= MIN(rank, NESTING_LIMIT); back++)
        if (address < table->symbols.items[rank - back].end)
            return &table->symbols.items[rank - back];
    return NULL;
}

bool symbol_table_get(const struct symbol_table *table, uint64_t address, struct symbol *symbol)
{
    const struct symbol *found = symbol_table_find(table, address);
    if (found)
        *symbol = *found;
    return found;
}

void symbol_table_free(struct symbol_table *table)
{
    vec_free(&table->symbols);
    vec_free(&table->aliases);
    arena_free(&table->arena);
}
