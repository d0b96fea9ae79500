/* The names of the places that have been looked up, in lasting copies, as views show them. Within a
 * cache, equal texts are the same pointer, and so are equal definitions. A zeroed one is empty. */
#pragma once

#include "binaries/binary.h"
#include "symbols/names.h"

struct name_cache {
    VEC(struct cached_binary) by_binary;
    struct interner texts, definitions;
    VEC(struct cached_name)
    spellings; /* by twice the id of a text, plus one if it may be of libc */
    struct interner adopted_keys;
    VEC(const struct names *) adopted; /* by key */
    struct arena arena;
};

extern const struct names nameless;

/* NULL if the place has not been put. */
const struct names *name_cache_get(const struct name_cache *cache, const struct binary *binary,
                                   uint64_t offset);
/* Demangles and respells the names, and leaves out the inlined calls, as the options say. */
const struct names *name_cache_put(struct name_cache *cache, const struct symbol_options *options,
                                   const struct binaries *binaries, const struct binary *binary,
                                   uint64_t offset, struct names found);
/* A copy of names as they are, for no place. Equal names get the same copy. */
const struct names *name_cache_adopt(struct name_cache *cache, const struct names *names);
void name_cache_free(struct name_cache *cache);
