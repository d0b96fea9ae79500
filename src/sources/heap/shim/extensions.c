/* The functions that jemalloc, tcmalloc and mimalloc have under names of their own.
 *
 * Some programs use these wherever they find them defined, as they now always are. So each has a
 * stand-in for when its allocator is not there. */
#include "sources/heap/shim/malloc.h"

#include <string.h>

#define MALLOCX_ALIGNMENT_BITS 0x3f
#define MALLOCX_ZERO 0x40

#define NEXT_OR(symbol, arguments, stand_in)            \
    ({                                                  \
        __typeof__(&shim_##symbol) real = NEXT(symbol); \
        LIKELY(real) ? real arguments : (stand_in);     \
    })

#define ALLOCATES(symbol, parameters, arguments, size, stand_in)     \
    INTERPOSE(void *, symbol, parameters)                            \
    {                                                                \
        return ALLOCATE(size, NEXT_OR(symbol, arguments, stand_in)); \
    }

#define REALLOCATES(symbol, parameters, arguments)                                             \
    INTERPOSE(void *, symbol, parameters)                                                      \
    {                                                                                          \
        return REALLOCATE(block, size, NEXT_OR(symbol, arguments, next.realloc(block, size))); \
    }

#define FREES(symbol, parameters, arguments)          \
    INTERPOSE(void, symbol, parameters)               \
    {                                                 \
        sampler_note_free(block);                     \
        NEXT_OR(symbol, arguments, next.free(block)); \
    }

static void *allocate_aligned(size_t alignment, size_t size, bool is_zeroed)
{
    void *block = next_aligned(alignment, size);
    return block && is_zeroed ? memset(block, 0, size) : block;
}

ALLOCATES(mallocx, (size_t size, int flags), (size, flags), size,
          allocate_aligned(BIT(flags &MALLOCX_ALIGNMENT_BITS), size, (flags & MALLOCX_ZERO) != 0))
REALLOCATES(rallocx, (void *block, size_t size, int flags), (block, size, flags))
FREES(dallocx, (void *block, int flags), (block, flags))
FREES(sdallocx, (void *block, size_t size, int flags), (block, size, flags))

#define PREFIXED_BASICS(prefix)                                                           \
    ALLOCATES(prefix##malloc, (size_t size), (size), size, next.malloc(size))             \
    ALLOCATES(prefix##calloc, (size_t count, size_t size), (count, size), (count * size), \
              next.calloc(count, size))                                                   \
    ALLOCATES(prefix##memalign, (size_t alignment, size_t size), (alignment, size), size, \
              next_aligned(alignment, size))                                              \
    REALLOCATES(prefix##realloc, (void *block, size_t size), (block, size))               \
    FREES(prefix##free, (void *block), (block))                                           \
    FREES(prefix##cfree, (void *block), (block))

PREFIXED_BASICS(tc_)
FREES(tc_free_sized, (void *block, size_t size), (block, size))

PREFIXED_BASICS(mi_)
ALLOCATES(mi_zalloc, (size_t size), (size), size, next.calloc(1, size))
ALLOCATES(mi_mallocn, (size_t count, size_t size), (count, size), (count * size),
          next.calloc(count, size))
ALLOCATES(mi_malloc_aligned, (size_t size, size_t alignment), (size, alignment), size,
          next_aligned(alignment, size))
ALLOCATES(mi_zalloc_aligned, (size_t size, size_t alignment), (size, alignment), size,
          allocate_aligned(alignment, size, true))
REALLOCATES(mi_realloc_aligned, (void *block, size_t size, size_t alignment),
            (block, size, alignment))
FREES(mi_free_size, (void *block, size_t size), (block, size))
FREES(mi_free_aligned, (void *block, size_t alignment), (block, alignment))
FREES(mi_free_size_aligned, (void *block, size_t size, size_t alignment), (block, size, alignment))

/* C23's, which allocators had before the C library. */
FREES(free_sized, (void *block, size_t size), (block, size))
FREES(free_aligned_sized, (void *block, size_t alignment, size_t size), (block, alignment, size))

/* AddressSanitizer refuses to run unless it is the first library. */
INTERPOSE(const char *, __asan_default_options, (void))
{
    return "verify_asan_link_order=0";
}
