/* Growable arrays of any type. A zeroed one is empty; growing one moves its items.
 * The macros evaluate their vector argument more than once. */
#pragma once

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

#define VEC(type)        \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

/* Makes room for `extra` more items. */
#define vec_reserve(vec, extra)                                                           \
    ((vec)->items = vec_make_room((vec)->items, &(vec)->capacity, (vec)->count + (extra), \
                                  vec_item_size(vec)))

/* Variadic, so that the item can be a compound literal. */
#define vec_push(vec, ...)                                \
    do {                                                  \
        __typeof__(*(vec)->items) pushed = (__VA_ARGS__); \
        vec_reserve(vec, 1);                              \
        (vec)->items[(vec)->count++] = pushed;            \
    } while (0)

/* Adds `extra` zeroed items, and evaluates to the first of them. */
#define vec_extend(vec, extra) \
    (vec_reserve(vec, extra),  \
     (__typeof__((vec)->items))vec_claim((vec)->items, &(vec)->count, extra, vec_item_size(vec)))

#define vec_append(vec, source, extra)                                                  \
    do {                                                                                \
        size_t appended = (extra);                                                      \
        if (appended) {                                                                 \
            vec_reserve(vec, appended);                                                 \
            memcpy((vec)->items + (vec)->count, source, appended * vec_item_size(vec)); \
            (vec)->count += appended;                                                   \
        }                                                                               \
    } while (0)

/* Points to the item at `index`, adding zeroed items up to it: for tables indexed by an id. */
#define vec_slot(vec, index)                                                               \
    ((index) < (vec)->count ? (void)0 : (void)vec_extend(vec, (index) + 1 - (vec)->count), \
     &(vec)->items[index])

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

#define vec_for_each(item, vec)                          \
    for (__typeof__(*(vec)->items) *item = (vec)->items; \
         (item) && (item) < (vec)->items + (vec)->count; (item)++)

/* The item that a loop at `index` should start to load. */
#define vec_ahead(vec, index) (&(vec)->items[index_ahead(index, (vec)->count)])

#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, vec_item_size(vec), compare) : (void)0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* How many items, sorted by the uint64_t `field`, have that field at or below `key`. */
#define vec_rank(vec, field, key)                               \
    rank_by_key((vec)->items, (vec)->count, vec_item_size(vec), \
                offsetof(__typeof__(*(vec)->items), field), key)

typedef VEC(uint8_t) byte_vec;
typedef VEC(uint32_t) u32_vec;
typedef VEC(uint64_t) u64_vec;
typedef VEC(const char *) text_vec;

static inline __attribute__((returns_nonnull)) void *vec_make_room(void *items, size_t *capacity,
                                                                   size_t wanted, size_t item_size)
{
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, *capacity * 2 + 4);
    return xrealloc(items, *capacity, item_size);
}

static inline void *vec_claim(void *items, size_t *count, size_t extra, size_t item_size)
{
    void *first = (char *)items + *count * item_size;
    *count += extra;
    return memset(first, 0, extra * item_size);
}

static inline int compare_u64(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static inline size_t rank_by_key(const void *items, size_t count, size_t item_size,
                                 size_t key_offset, uint64_t key)
{
    /* The probes only choose a number, which takes no branch that could be mispredicted. */
    size_t low = 0;
    for (size_t half; (half = (count + 1) / 2) != 0; count /= 2) {
        const uint64_t *probe =
            (const void *)((const char *)items + (low + half - 1) * item_size + key_offset);
        low += half & -(size_t)(*probe <= key);
    }
    return low;
}

/* How many of these rising numbers are at or below `key`. */
static inline size_t u64_rank(const u64_vec *numbers, uint64_t key)
{
    return rank_by_key(numbers->items, numbers->count, sizeof key, 0, key);
}
