#include "base/sort.h"

#include <endian.h>

#define MOST_TO_INSERT 48
#define MOST_IN_CACHE (512 * KIB / sizeof(struct keyed))

static void sort_by_insertion(struct keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct keyed next = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > next.key; at--)
            items[at] = items[at - 1];
        items[at] = next;
    }
}

static void deal_by_byte(const struct keyed *from, struct keyed *to, size_t count, unsigned shift)
{
    size_t places[257] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].key >> shift & 0xff) + 1]++;
    for (size_t byte = 1; byte < 256; byte++)
        places[byte] += places[byte - 1];
    for (size_t i = 0; i < count; i++)
        to[places[from[i].key >> shift & 0xff]++] = from[i];
}

/* Each part is then sorted on its own, without leaving the processor's cache. */
static void sort_in_parts(struct keyed *items, size_t count, unsigned shift)
{
    struct keyed *spare = xmemdup(items, count * sizeof *items);
    deal_by_byte(spare, items, count, shift);
    free(spare);
    for (size_t first = 0, past = 0; first < count; first = past) {
        while (past < count && items[past].key >> shift == items[first].key >> shift)
            past++;
        sort_keyed(items + first, past - first);
    }
}

void sort_keyed(struct keyed *items, size_t count)
{
    if (count <= MOST_TO_INSERT) {
        sort_by_insertion(items, count);
        return;
    }
    uint64_t varying = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        is_sorted &= items[i - 1].key <= items[i].key;
    }
    if (is_sorted)
        return;
    if (count > MOST_IN_CACHE && varying >> 8) {
        sort_in_parts(items, count, 56 - (unsigned)__builtin_clzll(varying));
        return;
    }

    struct keyed *spare = xrealloc(NULL, count, sizeof *spare);
    bool is_in_spare = false;
    for (unsigned shift = 0; shift < 64; shift += 8) {
        if (varying >> shift & 0xff) {
            deal_by_byte(is_in_spare ? spare : items, is_in_spare ? items : spare, count, shift);
            is_in_spare = !is_in_spare;
        }
    }
    if (is_in_spare)
        memcpy(items, spare, count * sizeof *items);
    free(spare);
}

void *sort_gather(const struct keyed *order, size_t count, const void *items, size_t item_size)
{
    uint8_t *copy = xcalloc_table(count, item_size);
    for (size_t i = 0; i < count; i++)
        memcpy(copy + i * item_size, (const uint8_t *)items + order[i].item * item_size, item_size);
    return copy;
}

/* Texts whose first `depth` bytes are the same. */
struct tie {
    struct keyed *first;
    size_t count, depth;
};

typedef VEC(struct tie) tie_vec;

/* Sorts them by their next eight bytes, and adds the ties that remain. */
static void break_tie(struct tie tie, const struct interner *texts, tie_vec *ties)
{
    struct keyed *past = tie.first + tie.count;
    for (struct keyed *each = tie.first; each < past; each++) {
        uint64_t word;
        memcpy(&word, (const char *)interned(texts, each->item) + tie.depth, sizeof word);
        each->key = be64toh(word);
    }
    sort_keyed(tie.first, tie.count);
    for (struct keyed *run = tie.first, *next = run; run < past; run = next) {
        while (next < past && next->key == run->key)
            next++;
        if (next - run > 1 && run->key & 0xff)
            vec_push(ties, (struct tie){run, (size_t)(next - run), tie.depth + sizeof run->key});
    }
}

struct keyed *sort_texts(const struct interner *texts)
{
    struct keyed *order = xrealloc(NULL, texts->values.count, sizeof *order);
    for (uint32_t id = 0; id < texts->values.count; id++)
        order[id].item = id;
    tie_vec ties = {0};
    vec_push(&ties, (struct tie){order, texts->values.count});
    while (ties.count)
        break_tie(ties.items[--ties.count], texts, &ties);
    vec_free(&ties);
    return order;
}
