/* Maps numbers to pointers, for numbers that come in clusters, such as thread ids. Neighbouring
 * numbers share a page, whereas a hash map would scatter them. A zeroed table is empty. */
#pragma once

#include "base/map.h"

#define SPARSE_PAGE_LENGTH 32

struct sparse_page {
    size_t count; /* of those that are not NULL */
    void *items[SPARSE_PAGE_LENGTH];
};

struct sparse {
    struct map pages;
};

/* Visits pointers to the items, in no particular order. The table must not change meanwhile, and
 * `break` does not end it. */
#define sparse_for_each(item, table)                                                \
    map_for_each (each_page, &(table)->pages)                                       \
        for (void **item = ((struct sparse_page *)each_page->value.pointer)->items, \
                  **page_end = (item) + SPARSE_PAGE_LENGTH;                         \
             (item) < page_end; (item)++)                                           \
            if (*(item))

/* Returns NULL for a missing number. */
static inline void *sparse_get(const struct sparse *table, uint64_t number)
{
    const struct sparse_page *page = map_get(&table->pages, number / SPARSE_PAGE_LENGTH).pointer;
    return page ? page->items[number % SPARSE_PAGE_LENGTH] : NULL;
}

/* NULL removes. Returns what was there. */
void *sparse_put(struct sparse *table, uint64_t number, const void *item);
void sparse_free(struct sparse *table);
