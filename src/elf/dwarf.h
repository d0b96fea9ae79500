/* Opens a file's DWARF for libdw.
 *
 * libdw inflates every compressed section with zlib as it opens a file, and knows no zstd. So a
 * compressed file is first copied into memory: only the sections that a profiler needs, through
 * faster inflaters. */
#pragma once

#include "elf/file.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    Dwarf *dwarf;
    struct elf_file *inflated; /* or NULL */
};

/* Takes a name such as "info". */
bool elf_has_debug_section(const struct elf_file *file, const char *name);
/* `file` must outlive the result, whose `dwarf` is NULL on failure. */
struct dwarf_file dwarf_file_open(const struct elf_file *file);
void dwarf_file_close(struct dwarf_file *file);
