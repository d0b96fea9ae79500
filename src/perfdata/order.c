#include "perfdata/order.h"

static size_t end_of_run(const held_vec *records, size_t start)
{
    size_t end = MIN(start + 1, records->count);
    while (end < records->count && records->items[end - 1].time <= records->items[end].time)
        end++;
    return end;
}

static void merge(const struct held_record *from, size_t start, size_t middle, size_t end,
                  struct held_record *to)
{
    for (size_t left = start, right = middle, at = start; at < end; at++) {
        bool take_left = right == end || (left < middle && from[left].time <= from[right].time);
        to[at] = from[take_left ? left++ : right++];
    }
}

/* Each ring's records are in order already, so merging runs takes a pass or two. */
static void sort(struct order *order)
{
    size_t count = order->waiting.count;
    while (end_of_run(&order->waiting, 0) < count) {
        order->spare.count = 0;
        vec_reserve(&order->spare, count);
        for (size_t start = 0, end; start < count; start = end) {
            size_t middle = end_of_run(&order->waiting, start);
            end = end_of_run(&order->waiting, middle);
            merge(order->waiting.items, start, middle, end, order->spare.items);
        }
        held_vec merged = order->spare;
        order->spare = order->waiting;
        order->waiting = merged;
        order->waiting.count = count;
    }
}

static void release(struct order *order, uint64_t limit, held_vec *ready)
{
    held_vec *waiting = &order->waiting;
    sort(order);
    size_t count = vec_rank(waiting, time, limit);
    if (!count)
        return;
    vec_append(ready, waiting->items, count);
    waiting->count -= count;
    memmove(waiting->items, waiting->items + count, waiting->count * sizeof *waiting->items);
}

void order_end_round(struct order *order, held_vec *ready)
{
    release(order, order->latest_at_last_round, ready);
    order->latest_at_last_round = order->latest;
}

void order_release_all(struct order *order, held_vec *ready)
{
    release(order, UINT64_MAX, ready);
    order->latest = order->latest_at_last_round = 0;
}

void order_free(struct order *order)
{
    vec_free(&order->waiting);
    vec_free(&order->spare);
}
