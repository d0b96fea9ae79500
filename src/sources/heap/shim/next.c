#include "sources/heap/shim/next.h"

#include "sources/heap/shim/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

struct code_range {
    uintptr_t start, size;
};

static bool has_begun;
static struct code_range replacement;

/* An older dlsym() allocates, but can do without. So these fail while it runs. */
static bool find_first(void)
{
    bool is_first = !has_begun;
    next_find_basics();
    return is_first;
}

static void *first_malloc(size_t size)
{
    return find_first() ? next.malloc(size) : NULL;
}

static void first_free(void *block)
{
    if (find_first())
        next.free(block);
}

static void *first_calloc(size_t count, size_t size)
{
    return find_first() ? next.calloc(count, size) : NULL;
}

static void *first_realloc(void *block, size_t size)
{
    return find_first() ? next.realloc(block, size) : NULL;
}

static int first_posix_memalign(void **block, size_t alignment, size_t size)
{
    return find_first() ? next.posix_memalign(block, alignment, size) : ENOMEM;
}

static void *guarded_malloc(size_t size)
{
    return IN_ALLOCATOR(next.malloc(size));
}

struct next_functions next = {.unsampled_malloc = guarded_malloc,
                              .malloc = first_malloc,
                              .free = first_free,
                              .calloc = first_calloc,
                              .realloc = first_realloc,
                              .posix_memalign = first_posix_memalign};

static int find_range(struct dl_phdr_info *object, size_t size, void *context)
{
    struct code_range *range = context;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && range->start - start < segment->p_memsz) {
            *range = (struct code_range){.start = start, .size = segment->p_memsz};
            return true;
        }
    }
    return false;
}

static struct code_range range_around(const void *code)
{
    struct code_range range = {.start = (uintptr_t)code};
    dl_iterate_phdr(find_range, &range);
    return range;
}

static bool range_holds(struct code_range range, const void *code)
{
    return (uintptr_t)code - range.start < range.size;
}

bool is_in_same_object(const void *code, const void *other)
{
    return range_holds(range_around(code), other);
}

bool is_in_replacement(const void *code)
{
    return range_holds(replacement, code);
}

void next_find_basics(void)
{
    if (has_begun)
        return;
    has_begun = true;
    next = (struct next_functions){.unsampled_malloc = guarded_malloc,
                                   .malloc = next_find("malloc"),
                                   .free = next_find("free"),
                                   .calloc = next_find("calloc"),
                                   .realloc = next_find("realloc"),
                                   .posix_memalign = next_find("posix_memalign"),
                                   .mmap = next_find("mmap"),
                                   .mprotect = next_find("mprotect"),
                                   .munmap = next_find("munmap"),
                                   .mremap = next_find("mremap"),
                                   .prctl = next_find("prctl"),
                                   .syscall = next_find("syscall")};
    if (is_in_same_object(next.malloc, next_find("getenv")))
        next.unsampled_malloc = next.malloc;
    else
        replacement = range_around(next.malloc);
}

static void *look_up(void *handle, const char *symbol)
{
    int kept_errno = errno;
    void *found = dlsym(handle, symbol);
    /* The program must not find an error that it did not cause. glibc frees it on a second call. */
    while (!found && dlerror())
        continue;
    errno = kept_errno;
    return found;
}

void *find_anywhere(const char *symbol)
{
    return look_up(RTLD_DEFAULT, symbol);
}

void *next_find(const char *symbol)
{
    return look_up(RTLD_NEXT, symbol);
}

void *next_find_for(const char *symbol, const void *caller)
{
    void *found = next_find(symbol);
    Dl_info object;
    if (found || !dladdr(caller, &object))
        return found;
    /* The handle is never closed, so the function stays loaded. */
    int kept_errno = errno;
    void *handle = dlopen(object.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    while (!handle && dlerror())
        continue;
    errno = kept_errno;
    found = handle ? look_up(handle, symbol) : NULL;
    return is_in_same_object(found, next_find_for) ? NULL : found;
}
