/* Finds Go's table of functions, and what the runtime's `moduledata` says about it. Depending on
 * the linker, the table may have neither a section nor a symbol of its own. */
#pragma once

#include "elf/file.h"

#define GO_MAGIC_1_18 0xfffffff0
#define GO_MAGIC_1_20 0xfffffff1

struct go_module {
    struct bytes table;         /* from its header on; empty if the file has none */
    uint64_t text;              /* the address that the table's own count from */
    struct bytes function_data; /* has the trees of inlined calls; may be empty */
};

struct go_module go_module_find(const struct elf_file *file);
