#include "runtimes/prefetcher.h"

#include <errno.h>
#include <sys/uio.h>

#define PAGE 4096
#define PAGE_LIMIT 512
/* To fetch a page in vain so many times costs as much as to miss it once. */
#define IDLE_WALKS 2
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
    bool is_expected;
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

static void fetch_expected(struct prefetcher *prefetcher)
{
    struct iovec parts[PAGE_LIMIT];
    size_t count = 0;
    size_t before = prefetcher->bytes.count;
    size_t size = 0;
    vec_for_each (page, &prefetcher->pages) {
        if (!page->is_expected)
            continue;
        page->is_expected = false;
        page->held = page->wanted;
        page->offset = (uint32_t)(before + size);
        parts[count] = remote(page->address + page->held.start, page->held.end - page->held.start);
        size += parts[count++].iov_len;
    }
    if (fetch(prefetcher, parts, count, size, &prefetcher->bytes) == size)
        return;
    /* One that is not mapped has ended the fetch. */
    vec_for_each (page, &prefetcher->pages)
        if (page->offset + (size_t)(page->held.end - page->held.start) > prefetcher->bytes.count)
            *page = (struct wanted_page){.address = page->address, .wanted.start = PAGE};
}

static bool holds(const struct wanted_page *page, struct extent part)
{
    return part.start >= page->held.start && part.end <= page->held.end;
}

static void want(const struct prefetcher *prefetcher, struct wanted_page *page, struct extent part)
{
    page->wanted = (struct extent){.start = MIN(page->wanted.start, part.start),
                                   .end = MAX(page->wanted.end, part.end)};
    page->last_walk = prefetcher->walks;
}

/* What goes on into the next page is left to be missed. */
static void expect(void *context, uint64_t address, size_t size)
{
    struct prefetcher *prefetcher = context;
    struct extent part = {.start = address % PAGE,
                          .end = (uint16_t)MIN(address % PAGE + size, PAGE)};
    struct wanted_page *page = page_at(prefetcher, address - part.start);
    if (holds(page, part))
        return;
    want(prefetcher, page, part);
    page->is_expected = true;
}

static const uint8_t *find_in_page(struct prefetcher *prefetcher, uint64_t address, size_t size)
{
    struct extent part = {.start = address % PAGE, .end = (uint16_t)(address % PAGE + size)};
    struct wanted_page *page = page_at(prefetcher, address - part.start);
    if (page->is_expected && !holds(page, part))
        fetch_expected(prefetcher);
    if (!holds(page, part) && !fetch_page(prefetcher, page))
        return NULL;
    want(prefetcher, page, part);
    return prefetcher->bytes.items + page->offset + (part.start - page->held.start);
}

static struct memory_span find_live(struct prefetcher *prefetcher, uint64_t address, size_t size)
{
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

static struct memory_span find(void *context, uint64_t address, size_t size)
{
    struct prefetcher *prefetcher = context;
    return span_holds(prefetcher->at_hand, address, size) ? prefetcher->at_hand
                                                          : find_live(prefetcher, address, size);
}

bool prefetcher_confirms(struct prefetcher *prefetcher, size_t size)
{
    struct memory_span copy = prefetcher->at_hand;
    size = MIN(size, copy.bytes.size);
    struct bytes live = size ? find_live(prefetcher, copy.address, size).bytes : copy.bytes;
    return !size || (live.data && memcmp(live.data, copy.bytes.data, size) == 0);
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
    prefetcher->bytes.count = 0;
    if (prefetcher->is_told) {
        prefetcher->pages.count = 0;
        map_free(&prefetcher->page_numbers);
    }
    forget_idle_pages(prefetcher);
    vec_for_each (page, &prefetcher->pages)
        page->is_expected = true;
    fetch_expected(prefetcher);
    return (struct memory){.find = find, .context = prefetcher, .expect = expect};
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
