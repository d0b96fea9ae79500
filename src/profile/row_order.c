#include "profile/row_order.h"

#include "base/sort.h"

static uint32_t depth_of(const struct ranking *ranking, const struct row *row)
{
    if (!row->visits.count || row->visits.items->depth == WHOLE_PATH)
        return UINT32_MAX;
    return ranking->paths.items[row->visits.items->path].length - row->visits.items->depth;
}

/* Sorts the rows' numbers by `keys`, which are in the order of the rows. */
static void apply_keys(struct keyed *order, const uint64_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        order[i].key = keys[order[i].item];
    sort_keyed(order, count);
}

static void order_by_cells(const struct ranking *ranking, const uint32_t *cell_ids,
                           struct keyed *order, uint64_t *keys)
{
    struct keyed *texts = sort_texts(&ranking->texts);
    uint32_t *ranks = xcalloc(ranking->texts.values.count, sizeof *ranks);
    for (uint32_t rank = 0; rank < ranking->texts.values.count; rank++)
        ranks[texts[rank].item] = rank;
    free(texts);
    for (size_t column = ranking->options.key_count; column--;) {
        for (uint32_t row = 0; row < ranking->rows.count; row++)
            keys[row] = ranks[cell_ids[row * ranking->options.key_count + column]];
        apply_keys(order, keys, ranking->rows.count);
    }
    free(ranks);
}

/* A group's events count in their order. Of rows that weigh the same, callers come first. */
static void order_by_weights(const struct ranking *ranking, struct keyed *order, uint64_t *keys)
{
    const struct row *rows = ranking->rows.items;
    size_t count = ranking->rows.count;
    uint32_t *members = xcalloc(count, sizeof *members);
    uint32_t most_members = 0;
    for (size_t i = 0; i < count; i++) {
        keys[i] = depth_of(ranking, &rows[i]);
        members[i] = ranking_section_size(ranking, rows[i].section);
        most_members = MAX(most_members, members[i]);
    }
    apply_keys(order, keys, count);
    for (uint32_t member = most_members; member--;) {
        for (size_t i = 0; i < count; i++)
            keys[i] = member < members[i] ? ~rows[i].weights[member].total.period : 0;
        apply_keys(order, keys, count);
    }
    for (size_t i = 0; i < count; i++)
        keys[i] = rows[i].section;
    apply_keys(order, keys, count);
    free(members);
}

void sort_rows(struct ranking *ranking, const uint32_t *cell_ids)
{
    size_t count = ranking->rows.count;
    struct keyed *order = xcalloc(count, sizeof *order);
    uint64_t *keys = xcalloc(count, sizeof *keys);
    for (uint32_t i = 0; i < count; i++)
        order[i].item = i;
    order_by_cells(ranking, cell_ids, order, keys);
    order_by_weights(ranking, order, keys);
    free(keys);

    struct row *sorted = sort_gather(order, count, ranking->rows.items, sizeof *sorted);
    free(ranking->rows.items);
    ranking->rows.items = sorted;
    ranking->rows.capacity = count;
    free(order);
}
