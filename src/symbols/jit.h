/* Names for generated code, from the perf map that its runtime writes. */
#pragma once

#include "elf/symbol_table.h"

/* Fills and seals the table. Without the file it stays empty. */
void jit_load_perf_map(const char *path, struct symbol_table *table);
