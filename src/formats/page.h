/* Writes the page: the viewer in web/, and its data. That is a JSON object, followed by columns of
 * numbers for the stacks, the samples and the spans. web/profile.js describes each part. */
#pragma once

#include "base/intern.h"
#include "base/pack.h"
#include "formats/json.h"
#include "profile/functions.h"

/* It must not move between page_begin() and page_end(). */
struct page {
    struct json json; /* within the outermost object */
    struct output data;
    byte_vec columns;
    uint64_t last_amount;
    const char *title;
};

void page_begin(struct page *page, const char *title);
/* Writes the whole file, and frees the page. */
void page_end(struct page *page, struct output *out);

/* `texts` may be NULL. */
void page_put_texts(struct page *page, const char *key, const struct interner *texts);
/* These two write an item of an array. `tick` is the microseconds that a sample stands for, or 0.
 */
void page_put_event(struct page *page, struct value_type type, double tick);
void page_put_function(struct page *page, const struct function *function);
void page_pack_stacks(struct page *page, const struct stack_table *table);

/* A column, with `value` for each `item` of a vector. Amounts are packed as differences. */
#define PACK_INDEXES(page, item, vec, value) \
    vec_for_each (item, vec)                 \
    pack_varint(&(page)->columns, value)
#define PACK_AMOUNTS(page, item, vec, value) \
    do {                                     \
        (page)->last_amount = 0;             \
        vec_for_each (item, vec)             \
            page_pack_amount(page, value);   \
    } while (0)

void page_pack_amount(struct page *page, uint64_t amount);
