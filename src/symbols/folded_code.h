/* Identical code folding leaves several functions at one address, and a sample there may be of any.
 * In a symbol table they look much like the aliases of one function. */
#pragma once

#include "elf/file.h"
#include "elf/symbol_table.h"

/* GNU ld cannot. */
bool linker_can_fold(const struct elf_file *file);
/* The names of other functions that share the symbol's code, between spaces; or NULL. */
const char *folded_with(struct symbol_table *table, const struct symbol *symbol, bool linker_folds);
