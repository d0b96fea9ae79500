/* A place in the source, as debug information or Go's table gives it. */
#pragma once

#include "base/vec.h"

/* The numbers are stored in recordings. */
enum linkage {
    LINKAGE_UNKNOWN,
    LINKAGE_GLOBAL,       /* its mangled name is its own in the binary */
    LINKAGE_LOCAL,        /* it is known by its place in the source */
    LINKAGE_LOCAL_SYMBOL, /* only a symbol table knows it, and so by its address */
    LINKAGE_COUNT
};

/* What tells a function from others of its name. Any text may be NULL, and any number 0. Has no
 * padding, so its bytes can be a key. */
struct definition {
    const char *file;        /* of a local function */
    const char *source_name; /* where Rust's mangling hides it: "sum<u8>" or "{closure#1}" */
    const char *folded_with; /* the mangled names of others that share its code, between spaces */
    uint32_t line, column;
    uint64_t linkage;

    /* These are set by symbols/name_cache.h. */
    const char *mangled; /* if that is not the frame's `function` */
    uint64_t start;      /* of a LINKAGE_LOCAL_SYMBOL */
    uint64_t build;      /* a hash of its binary's identity */
};

#define BUILD_HAS_ID UINT64_C(1) /* a bit of `build`: it is from a build id */

struct source_frame {
    const char *function; /* mangled, or qualified by its scopes; NULL if unknown */
    const char *file;     /* or NULL */
    uint32_t line;
    const struct definition *definition; /* or NULL */
};

typedef VEC(struct source_frame) source_frame_vec;
