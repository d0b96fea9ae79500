#include "base/sparse.h"

#include <stdlib.h>

void *sparse_put(struct sparse *table, uint64_t number, const void *item)
{
    uint64_t page_number = number / SPARSE_PAGE_LENGTH;
    struct sparse_page *page = map_get(&table->pages, page_number).pointer;
    if (!page)
        map_put_pointer(&table->pages, page_number, page = xcalloc(1, sizeof *page));
    void *earlier = page->items[number % SPARSE_PAGE_LENGTH];
    page->items[number % SPARSE_PAGE_LENGTH] = (void *)item;
    page->count = page->count + (item != NULL) - (earlier != NULL);
    if (!page->count) {
        map_remove(&table->pages, page_number);
        free(page);
    }
    return earlier;
}

void sparse_free(struct sparse *table)
{
    map_for_each (entry, &table->pages)
        free(entry->value.pointer);
    map_free(&table->pages);
}
