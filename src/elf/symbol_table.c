#include "elf/symbol_table.h"

#include "base/sort.h"

/* How far back to look for a symbol that encloses smaller ones. */
#define NESTING_LIMIT 8

static void sort_by_start(struct symbol_table *table)
{
    size_t count = table->symbols.count;
    struct symbol *symbols = table->symbols.items;
    size_t in_order = 1;
    while (in_order < count && symbols[in_order - 1].start <= symbols[in_order].start)
        in_order++;
    if (in_order >= count)
        return;

    struct keyed *order = xcalloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (struct keyed){symbols[i].start, i};
    sort_keyed(order, count);
    table->symbols.items = sort_gather(order, count, symbols, sizeof *symbols);
    table->symbols.capacity = count;
    free(symbols);
    free(order);
}

/* Of equal merit, the name that looks public is better, and then the longer. */
static bool is_better(const struct symbol *a, const struct symbol *b)
{
    return (COMPARE(a->merit, b->merit)
                ?: COMPARE(strspn(b->name, "_"), strspn(a->name, "_"))
                ?: COMPARE(strlen(a->name), strlen(b->name))) > 0;
}

void symbol_table_seal(struct symbol_table *table)
{
    sort_by_start(table);
    size_t kept = 0;
    vec_for_each (symbol, &table->symbols) {
        struct symbol *last = kept ? &table->symbols.items[kept - 1] : NULL;
        if (last && last->start == symbol->start) {
            if (is_better(symbol, last))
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

void symbol_table_insert(struct symbol_table *table, struct symbol symbol)
{
    size_t rank = vec_rank(&table->symbols, start, symbol.start);
    vec_reserve(&table->symbols, 1);
    struct symbol *place = &table->symbols.items[rank];
    memmove(place + 1, place, (table->symbols.count++ - rank) * sizeof *place);
    *place = symbol;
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

void symbol_table_narrow(struct symbol_table *table, const u64_vec *addresses)
{
    bool *is_used = xcalloc(table->symbols.count, sizeof *is_used);
    vec_for_each (address, addresses) {
        const struct symbol *found = symbol_table_find(table, *address);
        if (found)
            is_used[found - table->symbols.items] = true;
    }
    size_t kept = 0;
    for (size_t i = 0; i < table->symbols.count; i++)
        if (is_used[i])
            table->symbols.items[kept++] = table->symbols.items[i];
    table->symbols.items = xrealloc(table->symbols.items, kept, sizeof(struct symbol));
    table->symbols.count = table->symbols.capacity = kept;
    free(is_used);
}

void symbol_table_free(struct symbol_table *table)
{
    vec_free(&table->symbols);
    arena_free(&table->arena);
}
