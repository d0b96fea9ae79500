/* The round sorter against a plain sort. */
#include "perfdata/order.h"
#include "unit.h"

#define RING_LIMIT 6
#define RECORD_COUNT 3000

static char arrivals[RECORD_COUNT]; /* a record's owner points here, to tell when it came */

static int compare_by_time_then_arrival(const void *left, const void *right)
{
    const struct held_record *a = left;
    const struct held_record *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE((char *)a->owner, (char *)b->owner);
}

/* Rings fill as time passes, also while the others are being read. */
static void check_one_history(uint64_t seed, bool has_rounds)
{
    size_t ring_count = 1 + random_below(&seed, RING_LIMIT);
    u64_vec rings[RING_LIMIT] = {0};
    struct order order = {0};
    held_vec expected = {0};
    held_vec ready = {0};
    uint64_t now = 1;
    size_t most_waiting = 0;

    for (size_t visit = 0; expected.count < RECORD_COUNT; visit++) {
        for (uint64_t written = random_below(&seed, 12); written--; now += random_below(&seed, 2)) {
            u64_vec *written_to = &rings[random_below(&seed, ring_count)];
            vec_push(written_to, now);
        }
        u64_vec *ring = &rings[visit % ring_count];
        for (size_t i = 0; i < ring->count && expected.count < RECORD_COUNT; i++) {
            vec_push(&expected, (struct held_record){.time = ring->items[i],
                                                     .owner = arrivals + expected.count});
            order_add(&order, vec_last(&expected));
        }
        ring->count = 0;
        if (has_rounds && (visit + 1) % ring_count == 0)
            order_end_round(&order, &ready);
        most_waiting = MAX(most_waiting, order.waiting.count);
    }
    order_release_all(&order, &ready);

    vec_sort(&expected, compare_by_time_then_arrival);
    assert_int_equal(ready.count, RECORD_COUNT);
    for (size_t i = 0; i < RECORD_COUNT; i++) {
        assert_int_equal(ready.items[i].time, expected.items[i].time);
        assert_ptr_equal(ready.items[i].owner, expected.items[i].owner);
    }
    assert_true(!has_rounds || most_waiting < RECORD_COUNT / 10);
    for (size_t i = 0; i < RING_LIMIT; i++)
        vec_free(&rings[i]);
    order_free(&order);
    vec_free(&expected);
    vec_free(&ready);
}

static void rounds_give_the_order_of_a_stable_sort_and_hold_few_records(void **state)
{
    for (uint64_t seed = 0; seed < 200; seed++)
        check_one_history(seed, seed % 4);
}

UNIT_TESTS(cmocka_unit_test(rounds_give_the_order_of_a_stable_sort_and_hold_few_records))
