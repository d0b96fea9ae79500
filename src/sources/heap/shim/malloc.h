/* What the shim's entry points share. */
#pragma once

#include "sources/heap/shim/next.h"
#include "sources/heap/shim/sampler.h"

/* Not sampled. Returns NULL on failure. */
static inline void *next_aligned(size_t alignment, size_t size)
{
    void *block = NULL;
    return next.posix_memalign(&block, MAX(alignment, sizeof(void *)), size) ? NULL : block;
}
