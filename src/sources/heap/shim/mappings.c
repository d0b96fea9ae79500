/* Anonymous mappings. They are few and large, and can be unmapped in parts, so all are recorded. */
#include "sources/heap/shim/next.h"
#include "sources/heap/shim/sampler.h"
#include "sources/heap/shim/writer.h"

#include <sys/auxv.h>

/* Until then, mprotect() can open no memory that is not counted already. */
static _Atomic bool has_reserved;

/* An allocator's own mappings hold blocks that are counted already. The C library's do not come
 * here, so a call from within it is a signal handler's. */
static struct heap_shared *channel_for(const void *caller)
{
    next_find_basics();
    return is_in_replacement(caller) || (sampler.is_in_allocator && is_in_replacement(next.malloc))
               ? NULL
               : writer_channel();
}

static uint64_t in_whole_pages(size_t size)
{
    return ALIGN_UP(size, getauxval(AT_PAGESZ));
}

static struct heap_unmapping unmapping_of(const struct heap_shared *channel, void *address,
                                          size_t size)
{
    return (struct heap_unmapping){.address = (uintptr_t)address,
                                   .size = in_whole_pages(size),
                                   .before = channel ? channel->next_id : 0};
}

static void write_change(struct heap_shared *channel, enum heap_entry_kind kind, void *address,
                         size_t size, struct heap_unmapping unmapped)
{
    struct heap_call call = {.address = (uintptr_t)address,
                             .size = in_whole_pages(size),
                             .interval = 1,
                             .unmapped = unmapped};
    if (kind == HEAP_ENTRY_RESERVE || kind == HEAP_ENTRY_DECOMMIT)
        has_reserved = true;
    if (kind < HEAP_ENTRY_ALLOCATE || channel->state != HEAP_PAUSED)
        write_call(kind, channel->next_id++, &call);
    else if (unmapped.size)
        write_call(HEAP_ENTRY_UNMAP, 0, &call);
}

INTERPOSE(void *, mmap,
          (void *wanted, size_t size, int protection, int flags, int fd, off_t offset))
{
    struct heap_shared *channel = channel_for(__builtin_return_address(0));
    struct heap_unmapping replaced = unmapping_of(channel, wanted, flags & MAP_FIXED ? size : 0);
    void *address = next.mmap(wanted, size, protection, flags, fd, offset);
    enum heap_entry_kind kind = protection == PROT_NONE ? HEAP_ENTRY_RESERVE : HEAP_ENTRY_MAP;
    if (channel && address != MAP_FAILED && flags & (MAP_ANONYMOUS | MAP_FIXED))
        write_change(channel, flags & MAP_ANONYMOUS ? kind : HEAP_ENTRY_UNMAP, address, size,
                     replaced);
    return address;
}

__attribute__((visibility("default"),
               alias("mmap"))) extern __typeof__(shim_mmap) shim_mmap64 __asm__("mmap64");

/* Arenas and collectors reserve addresses, and commit parts of them as they grow. */
INTERPOSE(int, mprotect, (void *address, size_t size, int protection))
{
    struct heap_shared *channel = channel_for(__builtin_return_address(0));
    int result = next.mprotect(address, size, protection);
    if (channel && result == 0 && protection == PROT_NONE)
        write_change(channel, HEAP_ENTRY_DECOMMIT, NULL, 0, unmapping_of(channel, address, size));
    else if (channel && result == 0 && has_reserved)
        write_change(channel, HEAP_ENTRY_COMMIT, address, size, (struct heap_unmapping){0});
    return result;
}

INTERPOSE(int, munmap, (void *address, size_t size))
{
    next_find_basics();
    struct heap_shared *channel =
        is_in_replacement(__builtin_return_address(0)) ? NULL : writer_channel();
    struct heap_unmapping unmapped = unmapping_of(channel, address, size);
    int result = next.munmap(address, size);
    if (channel && result == 0)
        write_change(channel, HEAP_ENTRY_UNMAP, NULL, 0, unmapped);
    return result;
}

INTERPOSE(void *, mremap, (void *old, size_t old_size, size_t size, int flags, ...))
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & ~MREMAP_MAYMOVE ? va_arg(rest, void *) : NULL;
    va_end(rest);
    struct heap_shared *channel = channel_for(__builtin_return_address(0));
    struct heap_unmapping unmapped = unmapping_of(channel, old, old_size);
    void *address = next.mremap(old, old_size, size, flags, wanted);
    if (channel && address != MAP_FAILED)
        write_change(channel, HEAP_ENTRY_REMAP, address, size, unmapped);
    return address;
}
