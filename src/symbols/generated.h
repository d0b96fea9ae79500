/* Names for generated code, from the files that its runtime has left on this machine. That is for a
 * recording which does not carry them. Without its times, the latest name wins. */
#pragma once

#include "binaries/binary.h"
#include "symbols/jit.h"

/* A zeroed one has read nothing. */
struct generated_names {
    struct map tables; /* by process */
    struct map dumps;  /* a process -> its latest jitdump file */
    size_t dumps_seen; /* the binaries that have been searched for those */
};

/* Reads all names of the binary's process, and keeps them. Returns NULL if none fits. */
const struct jit_function *generated_find(struct generated_names *names,
                                          const struct binaries *binaries,
                                          const struct binary *binary, uint64_t address);
/* Reads into a table of the caller's only what these addresses need. */
void generated_read_for(struct generated_names *names, const struct binaries *binaries,
                        const struct binary *binary, const u64_vec *addresses,
                        struct jit_table *table);
void generated_free(struct generated_names *names);
