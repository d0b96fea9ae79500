/* The names and lines of sampled frames, as a recording carries them. Each table stands alone, so
 * one that is lost takes no other with it. docs/format.md has the layout. */
#pragma once

#include "binaries/binary.h"
#include "symbols/names.h"

/* A zeroed one is empty. */
struct name_table {
    struct interner strings, keys, definitions;
    byte_vec entries;
};

void name_table_add(struct name_table *table, const struct binary_key *key, uint64_t offset,
                    const struct names *names);
/* Appends the content of an EXTENSION_NAMES message, and empties the table. */
void name_table_finish(struct name_table *table, byte_vec *message);

void name_table_free(struct name_table *table);

/* A zeroed one is ready. */
struct embedded_names {
    size_t tables_loaded;
    uint64_t stored_size, unpacked_size;
    bool is_past_limit;        /* so some names were left out */
    VEC(struct map) by_binary; /* offset -> names */
    VEC(bool) has_lines;       /* by binary: its debug information was at hand */
    struct arena arena;
};

/* Looks in all the tables that the recording of `binaries` has yielded so far. */
const struct names *embedded_find(struct embedded_names *embedded, struct binaries *binaries,
                                  const struct binary *binary, uint64_t offset);
void embedded_free(struct embedded_names *embedded);
