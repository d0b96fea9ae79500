/* Names for generated code, from the files that its runtime has left on this machine. That is for a
 * recording which does not carry them. Without its times, the latest name wins. */
#pragma once

#include "binaries/binary.h"
#include "elf/symbol_table.h"
#include "symbols/jit.h"

/* A zeroed one has read nothing. */
struct generated_names {
    struct sparse tables; /* by process */
    struct map dumps;     /* a process -> its latest jitdump file */
    size_t dumps_seen;    /* the binaries that have been searched for those */
};

/* Reads all names of the binary's process, and keeps them. A symbol has no name if none fits. */
struct symbol generated_find(struct generated_names *names, const struct binaries *binaries,
                             const struct binary *binary, uint64_t address);
/* Reads only what these rising addresses need. The table is the caller's to free. */
struct jit_table generated_read(struct generated_names *names, const struct binaries *binaries,
                                const struct binary *binary, const u64_vec *addresses);
struct symbol generated_symbol(const struct jit_table *table, uint64_t address);
void generated_free(struct generated_names *names);
