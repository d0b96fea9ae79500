/* The names that one ELF file has for its code: in its symbols, its debug information and Go's
 * tables. Once it is opened, any one thread may use it. A zeroed one has none. */
#pragma once

#include "binaries/binary.h"
#include "dwarf/source.h"
#include "elf/plt.h"

struct file_names {
    const struct elf_file *file;
    const struct elf_file *with_symbols;                /* NULL if they were stripped */
    const struct elf_file *with_source, *shared_source; /* or NULL */
    const struct elf_file *package;                     /* of split units; or NULL */
    const char *folder;                                 /* of the file */
    const char *missing_part; /* of the debug information that was asked so far; or NULL */
    bool wants_source, is_loaded;

    struct symbol_table table;
    struct map folded; /* a symbol's start -> folded_with(), or "" */
    bool linker_folds;
    struct plt plt;
    struct source_index *source;
    struct elf_file *mini_debug;
    struct go_table *go;
};

/* Finds the debug files, and reads nothing yet. The binary must have its file. */
struct file_names file_names_open(struct binaries *binaries, struct binary *binary,
                                  bool wants_source);
/* Prepares for these offsets at once, which takes less time and memory, and puts them in the order
 * in which to ask for them. Unload before any other. */
void file_names_expect(struct file_names *names, u64_vec *offsets);
/* These two take the linker's addresses. Functions' names last until the next unloading, and files'
 * until the next call. */
bool file_names_symbol(struct file_names *names, uint64_t address, struct symbol *symbol);
/* As folded_with(), for a symbol of this file. */
const char *file_names_folded_with(struct file_names *names, const struct symbol *symbol);
/* Appends as source_index_find() does. */
void file_names_source(struct file_names *names, uint64_t address, bool with_lines,
                       source_frame_vec *frames);
/* Frees all that was read. It is read again if needed. */
void file_names_unload(struct file_names *names);
