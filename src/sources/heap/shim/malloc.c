/* The C library's allocation functions. All others of its, such as strdup(), call these. */
#include "sources/heap/shim/malloc.h"

#include "sources/heap/shim/writer.h"

#include <errno.h>

static __attribute__((noinline)) void *sampled_malloc(size_t size)
{
    return ALLOCATE(size, next.malloc(size));
}

/* Most calls need no frame, and only jump on. */
INTERPOSE(void *, malloc, (size_t size))
{
    if (UNLIKELY(size >= sampler.bytes_left))
        return sampled_malloc(size);
    sampler.bytes_left -= heap_sampled_size(size);
    return next.unsampled_malloc(size);
}

INTERPOSE(void, free, (void *block))
{
    sampler_note_free(block);
    next.free(block);
}

/* If the product overflows, the call fails. */
INTERPOSE(void *, calloc, (size_t count, size_t size))
{
    return ALLOCATE(count * size, next.calloc(count, size));
}

INTERPOSE(void *, realloc, (void *block, size_t size))
{
    return REALLOCATE(block, size, next.realloc(block, size));
}

INTERPOSE(void *, reallocarray, (void *block, size_t count, size_t size))
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total))
        total = SIZE_MAX;
    return REALLOCATE(block, total, NEXT(reallocarray)(block, count, size));
}

INTERPOSE(int, posix_memalign, (void **block, size_t alignment, size_t size))
{
    int cause;
    ALLOCATE(size, (cause = next.posix_memalign(block, alignment, size)) ? NULL : *block);
    return cause;
}

INTERPOSE(void *, aligned_alloc, (size_t alignment, size_t size))
{
    return ALLOCATE(size, NEXT(aligned_alloc)(alignment, size));
}

INTERPOSE(void *, memalign, (size_t alignment, size_t size))
{
    return ALLOCATE(size, NEXT(memalign)(alignment, size));
}

INTERPOSE(void *, valloc, (size_t size))
{
    return ALLOCATE(size, NEXT(valloc)(size));
}

INTERPOSE(void *, pvalloc, (size_t size))
{
    return ALLOCATE(size, NEXT(pvalloc)(size));
}

/* A definition in the program itself comes before any that is preloaded. The address alone does
 * not tell, for a program may have a stub there. */
static bool program_has_own_malloc(void)
{
    void *(*allocate)(size_t) = find_anywhere("malloc");
    void (*release)(void *) = find_anywhere("free");
    if (is_in_same_object(allocate, program_has_own_malloc))
        return false;
    struct sampler kept = sampler;
    sampler.bytes_left = UINT64_MAX;
    release(allocate(1));
    bool has_bypassed_shim = sampler.bytes_left == UINT64_MAX;
    sampler = kept;
    return has_bypassed_shim;
}

/* What glibc's pthread_atfork() calls. musl lacks it, and would refuse to start the program. */
extern int register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                           void *object) __asm__("__register_atfork") __attribute__((weak));

__attribute__((constructor)) static void start(void)
{
    int kept_errno = errno;
    next_find_basics();
    sampler.is_in_allocator = true;
    if (register_atfork)
        register_atfork(NULL, NULL, sampler_restart, NULL);
    write_start((program_has_own_malloc() ? HEAP_START_OWN_MALLOC : 0) |
                    (find_anywhere("_cgo_topofstack") ? HEAP_START_GO : 0),
                find_anywhere("_PyRuntime"));
    sampler.is_in_allocator = false;
    errno = kept_errno;
}
