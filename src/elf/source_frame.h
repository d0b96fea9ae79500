/* A place in the source, as debug information or Go's table gives it. */
#pragma once

#include "base/vec.h"

struct source_frame {
    const char *function; /* mangled, or qualified by its scopes; NULL if unknown */
    const char *file;     /* or NULL */
    uint32_t line;
};

typedef VEC(struct source_frame) source_frame_vec;
