#include "runtimes/prefetcher.h"

#include <errno.h>
#include <sys/uio.h>

#define PAGE 4096
#define PAGE_LIMIT 512
/* To fetch a page in vain so many times costs as much as to miss it once. */
#define IDLE_WALKS 6
#define READ_LIMIT (4 * MIB)
/* There may be thousands of threads. */
#define KEPT_SIZE (64 * KIB)

struct extent {
    uint16_t start, end;
};

struct wanted_page {
    uint64_t address;
    struct extent wanted, held;
    uint32_t offset; /* of what is held, in `bytes` */
    uint32_t last_walk;
};

static struct iovec remote(uint64_t address, size_t size)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
    return (struct iovec){.iov_base = (void *)(uintptr_t)address, .iov_len = size};
}

/* Appends the parts, up to the first that fails. Returns their size. */
static size_t fetch(struct prefetcher *prefetcher, const struct iovec *parts, size_t count,
                    size_t size, byte_vec *out)
{
    vec_reserve(out, size);
    struct iovec local = {.iov_base = out->items + out->count, .iov_len = size};
    ssize_t got = size ? process_vm_readv(prefetcher->tid, &local, 1, parts, count, 0) : 0;
    prefetcher->is_refused |= got < 0 && errno == EPERM;
    out->count += (size_t)MAX(got, 0);
    return (size_t)MAX(got, 0);
}

static struct memory_span fetch_aside(struct prefetcher *prefetcher, uint64_t address, size_t size)
{
    struct iovec part = remote(address, size);
    byte_vec *joined = &prefetcher->joined;
    joined->count = 0;
    if (size > READ_LIMIT || fetch(prefetcher, &part, 1, size, joined) != size)
        return (struct memory_span){0};
    return (struct memory_span){.address = address, .bytes = {joined->items, size}};
}

static bool fetch_page(struct prefetcher *prefetcher, struct wanted_page *page)
{
    struct iovec part = remote(page->address, PAGE);
    page->offset = (uint32_t)prefetcher->bytes.count;
    page->held =
        (struct extent){.end = (uint16_t)fetch(prefetcher, &part, 1, PAGE, &prefetcher->bytes)};
    return page->held.end == PAGE;
}

/* Past the limit, the last place serves for all further pages in turn. */
static struct wanted_page *page_at(struct prefetcher *prefetcher, uint64_t address)
{
    uint64_t number = map_get(&prefetcher->page_numbers, address).number;
    if (number)
        return &prefetcher->pages.items[number - 1];
    if (prefetcher->pages.count == PAGE_LIMIT) {
        const struct wanted_page *last = &prefetcher->pages.items[--prefetcher->pages.count];
        map_remove(&prefetcher->page_numbers, last->address);
        if (last->held.end == PAGE && last->offset + PAGE == prefetcher->bytes.count)
            prefetcher->bytes.count = last->offset;
    }
    vec_push(&prefetcher->pages, (struct wanted_page){.address = address, .wanted.start = PAGE});
    map_put_number(&prefetcher->page_numbers, address, prefetcher->pages.count);
    return &vec_last(&prefetcher->pages);
}

static const uint8_t *find_in_page(struct prefetcher *prefetcher, uint64_t address, size_t size)
{
    struct extent part = {.start = address % PAGE, .end = (uint16_t)(address % PAGE + size)};
    struct wanted_page *page = page_at(prefetcher, address - part.start);
    if ((part.start < page->held.start || part.end > page->held.end) &&
        !fetch_page(prefetcher, page))
        return NULL;
    page->wanted = (struct extent){.start = MIN(page->wanted.start, part.start),
                                   .end = MAX(page->wanted.end, part.end)};
    page->last_walk = prefetcher->walks;
    return prefetcher->bytes.items + page->offset + (part.start - page->held.start);
}

static struct memory_span find(void *context, uint64_t address, size_t size)
{
    struct prefetcher *prefetcher = context;
    if (span_holds(prefetcher->at_hand, address, size))
        return prefetcher->at_hand;
    if (!size || size > PAGE)
        return fetch_aside(prefetcher, address, size);
    size_t first = MIN(size, PAGE - address % PAGE);
    const uint8_t *bytes = find_in_page(prefetcher, address, first);
    if (bytes && first < size) {
        byte_vec *joined = &prefetcher->joined;
        joined->count = 0;
        vec_append(joined, bytes, first);
        bytes = find_in_page(prefetcher, address + first, size - first);
        vec_append(joined, bytes, bytes ? size - first : 0);
        bytes = bytes ? joined->items : NULL;
    }
    return (struct memory_span){.address = address, .bytes = {bytes, bytes ? size : 0}};
}

static void forget_idle_pages(struct prefetcher *prefetcher)
{
    for (size_t i = prefetcher->pages.count; i--;) {
        struct wanted_page *page = &prefetcher->pages.items[i];
        if (page->wanted.end && prefetcher->walks - page->last_walk <= IDLE_WALKS)
            continue;
        map_remove(&prefetcher->page_numbers, page->address);
        *page = prefetcher->pages.items[--prefetcher->pages.count];
        if (i < prefetcher->pages.count)
            map_put_number(&prefetcher->page_numbers, page->address, i + 1);
    }
}

struct memory prefetcher_begin(struct prefetcher *prefetcher, pid_t tid, struct memory_span at_hand)
{
    prefetcher->tid = tid;
    prefetcher->at_hand = at_hand;
    prefetcher->walks++;
    forget_idle_pages(prefetcher);

    struct iovec parts[PAGE_LIMIT];
    uint32_t size = 0;
    for (size_t i = 0; i < prefetcher->pages.count; i++) {
        struct wanted_page *page = &prefetcher->pages.items[i];
        parts[i] =
            remote(page->address + page->wanted.start, page->wanted.end - page->wanted.start);
        page->held = page->wanted;
        page->offset = size;
        size += (uint32_t)parts[i].iov_len;
    }
    prefetcher->bytes.count = 0;
    size_t got = fetch(prefetcher, parts, prefetcher->pages.count, size, &prefetcher->bytes);
    /* One that was unmapped since has ended the fetch. */
    vec_for_each (page, &prefetcher->pages)
        if (page->offset + (size_t)(page->held.end - page->held.start) > got)
            *page = (struct wanted_page){.address = page->address, .wanted.start = PAGE};
    return (struct memory){.find = find, .context = prefetcher};
}

void prefetcher_end(struct prefetcher *prefetcher)
{
    size_t wanted = 0;
    vec_for_each (page, &prefetcher->pages)
        wanted += page->wanted.end ? page->wanted.end - page->wanted.start : 0;
    if (prefetcher->bytes.capacity > KEPT_SIZE + 4 * wanted)
        vec_free(&prefetcher->bytes);
    if (prefetcher->joined.capacity > KEPT_SIZE)
        vec_free(&prefetcher->joined);
}

void prefetcher_free(struct prefetcher *prefetcher)
{
    vec_free(&prefetcher->pages);
    map_free(&prefetcher->page_numbers);
    vec_free(&prefetcher->bytes);
    vec_free(&prefetcher->joined);
}
