/* The rows of a binary's unwind tables that have been needed so far. Many addresses share a row, so
 * this is smaller than a map of addresses, and the tables are read less often. A zeroed set is
 * empty. */
#pragma once

#include "base/index.h"
#include "base/map.h"
#include "dwarf/cfi.h"

/* A row is filed under each block of code in which it was needed. A block has few rows. */
#define ROW_BLOCK_SIZE 512

struct row_set {
    VEC(struct cfi_row) rows;
    struct index numbers; /* plus one */
};

struct row_search {
    const struct cfi_row *rows;
    uint64_t offset;
};

static inline bool is_wanted_row(const void *context, uint32_t number)
{
    const struct row_search *search = context;
    const struct cfi_row *row = &search->rows[number - 1];
    return search->offset - row->start < row->size;
}

/* The result is valid until the set changes. */
static inline const struct cfi_row *row_set_find(const struct row_set *set, uint64_t offset)
{
    uint32_t number = index_find(&set->numbers, hash_u64(offset / ROW_BLOCK_SIZE), is_wanted_row,
                                 &(struct row_search){set->rows.items, offset});
    return number ? &set->rows.items[number - 1] : NULL;
}

/* For a row that was not found at `offset`, and holds it. */
static inline void row_set_add(struct row_set *set, uint64_t offset, struct cfi_row row)
{
    vec_push(&set->rows, row);
    index_add(&set->numbers, hash_u64(offset / ROW_BLOCK_SIZE), (uint32_t)set->rows.count);
}

static inline void row_set_free(struct row_set *set)
{
    vec_free(&set->rows);
    index_free(&set->numbers);
}
