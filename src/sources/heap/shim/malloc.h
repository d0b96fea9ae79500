/* The C library's allocation functions as the shim has them, for its other entry points. */
#pragma once

#include "sources/heap/shim/next.h"
#include "sources/heap/shim/sampler.h"

static inline void *sampled_malloc(size_t size)
{
    return ALLOCATE(size, next.malloc(size));
}

static inline void sampled_free(void *block)
{
    sampler_note_free(block);
    next.free(block);
}

/* Not sampled. Returns NULL on failure. */
static inline void *next_aligned(size_t alignment, size_t size)
{
    void *block = NULL;
    return next.posix_memalign(&block, MAX(alignment, sizeof(void *)), size) ? NULL : block;
}
