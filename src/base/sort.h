/* Sorts in linear time, and goes through memory in order. Beyond some ten thousand items, qsort
 * mostly waits for the two that it compares. */
#pragma once

#include "base/intern.h"

struct keyed {
    uint64_t key;
    uint32_t item;
};

/* By rising key. It is stable, so several keys can be applied in turn, the weakest first. */
void sort_keyed(struct keyed *items, size_t count);
/* A copy of `items` in that order, for the caller to free. */
void *sort_gather(const struct keyed *order, size_t count, const void *items, size_t item_size);
/* The ids of interned texts in the order of strcmp(), for the caller to free. */
struct keyed *sort_texts(const struct interner *texts);
