/* Names for ranges of addresses, from any source. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct symbol {
    uint64_t start, end;
    const char *name; /* must outlive the table; its arena is one place for that */
    uint32_t merit;   /* of several names for one address, the highest wins */
    bool is_open;     /* has no size: it ends at the next symbol, if that comes before `end` */
};

struct symbol_table {
    VEC(struct symbol) symbols;
    struct arena arena;
};

/* Call it after adding to `symbols`, and before looking anything up. */
void symbol_table_seal(struct symbol_table *table);
/* Adds to a sealed or empty table, at the cost of moving those above. */
void symbol_table_insert(struct symbol_table *table, struct symbol symbol);
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
/* The same, as a copy. */
bool symbol_table_get(const struct symbol_table *table, uint64_t address, struct symbol *symbol);
/* Frees the symbols of a sealed table that name none of these addresses. */
void symbol_table_narrow(struct symbol_table *table, const u64_vec *addresses);
void symbol_table_free(struct symbol_table *table);
