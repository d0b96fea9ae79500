/* The symbols of an ELF file. Their names last as long as the file stays open. */
#pragma once

#include "elf/file.h"
#include "elf/symbol_table.h"

/* Whether it has an SHT_SYMTAB section, which stripping removes. */
bool elf_has_symbols(const struct elf_file *file);
/* Adds those of the section of `type`, SHT_SYMTAB or SHT_DYNSYM, that start no later than `last`.
 * Says whether there is such a section. */
bool elf_add_symbols(const struct elf_file *file, uint32_t type, uint64_t last,
                     struct symbol_table *table);
/* Returns 0 if there is none. */
uint64_t elf_symbol_address(const struct elf_file *file, const char *name);
/* Of an export or any other; 0 if there is none. */
uint64_t elf_symbol_size(const struct elf_file *file, const char *name);
/* The address among exports, and by their hash table, so that it touches only a few pages. */
uint64_t elf_export_address(const struct elf_file *file, const char *name);
bool elf_exports(const struct elf_file *file, const char *name);
