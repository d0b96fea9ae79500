/* Names from what is on this machine: its ELF files, its kernel, and the maps of its runtimes. */
#pragma once

#include "symbols/generated.h"
#include "symbols/kernel.h"
#include "symbols/name_cache.h"

struct local_names {
    struct binaries *binaries;
    struct symbol_options options;
    VEC(struct local_binary) by_binary;
    struct kernel_symbols kernel;
    struct source_index *kernel_source;
    struct generated_names generated;

    struct finding *latest; /* what the last result points into */
    struct arena arena;
};

/* Fails if a file that the options name cannot be used, and needs closing even then. */
bool local_names_open(struct local_names *local, struct binaries *binaries,
                      const struct symbol_options *options, struct error *error);
/* The result is valid until the next call. */
struct names local_names_find(struct local_names *local, struct binary *binary, uint64_t offset);
/* Places to look up together, which takes several cores and less memory. The second call puts them
 * into the cache, except where that would be no quicker. */
void local_names_want(struct local_names *local, struct binary *binary, uint64_t offset);
void local_names_find_wanted(struct local_names *local, struct name_cache *cache);
struct function_extent local_names_extent(struct local_names *local, struct binary *binary,
                                          uint64_t offset);
void local_names_close(struct local_names *local);

static inline bool options_want_source(const struct symbol_options *options)
{
    return options->inlines || options->lines;
}
