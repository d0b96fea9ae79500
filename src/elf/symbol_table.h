/* Names for ranges of addresses, from any source. A zeroed table is empty. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct symbol {
    uint64_t start, end;
    const char *name; /* must outlive the table; its arena is one place for that */
    const char *file; /* of a local symbol, as far as the table tells; or NULL */
    uint32_t number;  /* in the order of adding, which decides among equals */
    bool is_open;     /* has no size: it ends at the next symbol, if that comes before `end` */
    bool is_local, is_weak;
    bool
        is_indirect; /* an IFUNC, which chooses a function and gives its name to the stubs for it */
};

struct symbol_table {
    VEC(struct symbol) symbols;
    VEC(struct symbol) aliases; /* that lost to a better name for their start, in its order */
    struct arena arena;
};

/* Drops the symbols that cannot name any of these rising addresses, which spares sorting them.
 * Comes before sealing. */
void symbol_table_narrow(struct symbol_table *table, const u64_vec *addresses);
/* Call it after adding to `symbols`, and before looking anything up. */
void symbol_table_seal(struct symbol_table *table);
const struct symbol *symbol_table_find(const struct symbol_table *table, uint64_t address);
/* The same, as a copy. */
bool symbol_table_get(const struct symbol_table *table, uint64_t address, struct symbol *symbol);
void symbol_table_free(struct symbol_table *table);
