/* Both kinds of ring, written as the kernel writes them, against a list of what went in. */
#include "record/same_cpu/ring_observer.h"
#include "ring/ring.h"
#include "unit.h"

#define RING_SIZE 4096
#define LARGEST_RECORD 512

struct model {
    struct ring ring;
    struct perf_event_mmap_page control;
    uint64_t data[RING_SIZE / 8];
    uint64_t seed;
    u64_vec sizes; /* of each record that was written; its number fills its body */
    size_t next;   /* the first that has not been read */
};

static void start(struct model *model, uint64_t seed, bool overwrites)
{
    *model = (struct model){.seed = seed};
    model->ring = (struct ring){&model->control, (uint8_t *)model->data, RING_SIZE, -1, overwrites};
}

static void finish(struct model *model)
{
    model->ring.control = NULL;
    ring_unmap(&model->ring);
    vec_free(&model->sizes);
}

static void write_some(struct model *model, uint64_t limit)
{
    for (uint64_t count = random_below(&model->seed, limit); count--;) {
        uint16_t size = (uint16_t)(16 + 8 * random_below(&model->seed, LARGEST_RECORD / 8 - 1));
        uint64_t at = model->control.data_head - (model->ring.overwrites ? size : 0);
        if (!model->ring.overwrites && at + size - model->control.data_tail > RING_SIZE)
            continue;
        for (uint64_t word = 1; word < size / 8U; word++)
            model->data[(at / 8 + word) % COUNT_OF(model->data)] = model->sizes.count;
        memcpy(&model->data[at / 8 % COUNT_OF(model->data)],
               &(struct perf_event_header){PERF_RECORD_SAMPLE, 0, size}, 8);
        model->control.data_head = model->ring.overwrites ? at : at + size;
        vec_push(&model->sizes, size);
    }
}

static void assert_is_next(struct model *model, const struct perf_event_header *header)
{
    assert_true(model->next < model->sizes.count);
    assert_int_equal(header->size, model->sizes.items[model->next]);
    for (size_t word = 1; word < header->size / 8U; word++)
        assert_int_equal(((const uint64_t *)header)[word], model->next);
    model->next++;
}

static void a_forward_ring_gives_every_record_once_while_more_arrive(void **state)
{
    struct model model;
    start(&model, 4, false);
    for (int pass = 0; pass < 3000; pass++) {
        write_some(&model, 30);
        uint64_t taken = 0;
        bool stops_early = pass % 7 == 0;
        ring_begin(&model.ring);
        for (const struct perf_event_header *header; (header = ring_next(&model.ring));) {
            /* The kernel goes on, and must not be able to touch the record in hand. */
            write_some(&model, 3);
            assert_is_next(&model, header);
            taken += header->size;
            if (stops_early)
                break;
        }
        ring_done(&model.ring);
        assert_true(taken < RING_SIZE + LARGEST_RECORD);
        assert_true(stops_early || taken >= RING_SIZE || model.next == model.sizes.count);
    }
    finish(&model);
}

static void an_overwrite_ring_gives_the_newest_records_once_and_counts_the_rest(void **state)
{
    struct model model;
    uint64_t skipped = 0;
    start(&model, 5, true);
    for (int pass = 0; pass < 3000; pass++) {
        write_some(&model, pass % 3 ? 10 : 80);
        uint64_t taken = 0;
        uint64_t skipped_before = skipped;
        ring_begin(&model.ring);
        for (const struct perf_event_header *header; (header = ring_next(&model.ring));) {
            while (!taken && model.next < *(const uint64_t *)(header + 1))
                skipped += model.sizes.items[model.next++];
            assert_is_next(&model, header);
            taken += header->size;
        }
        ring_done(&model.ring);
        assert_int_equal(model.next, model.sizes.count);
        assert_int_equal(model.ring.overwritten, skipped);
        assert_true(skipped == skipped_before || taken > RING_SIZE - 2 * LARGEST_RECORD);
    }
    assert_true(skipped > 0);
    finish(&model);
}

/* A reader that is preempted comes back to places where the kernel has since written. */
static void an_observer_gets_no_record_that_has_been_overwritten(void **state)
{
    static struct ring_observer observer;
    struct metadata live = {0};
    metadata_add_event(&live, &(struct perf_event_attr){.sample_type = PERF_SAMPLE_IP}, "event");
    struct model model;
    struct record record;
    start(&model, 6, false);
    ring_observer_init(&observer, &model.ring);
    while (!model.sizes.count)
        write_some(&model, 2);
    assert_int_equal(ring_observer_look(&observer).count, 1);
    assert_true(ring_observer_decode(&observer, 0, &live, &record));

    model.control.data_head += RING_SIZE;
    assert_false(ring_observer_decode(&observer, 0, &live, &record));
    /* Before the head moves, a stack's bytes may look like a record of no event. */
    model.control.data_head -= RING_SIZE;
    memcpy(model.data, &(struct perf_event_header){.type = 0x7f00, .size = 64}, 8);
    assert_false(ring_observer_decode(&observer, 0, &live, &record));
    finish(&model);
    metadata_free(&live);
}

UNIT_TESTS(cmocka_unit_test(a_forward_ring_gives_every_record_once_while_more_arrive),
           cmocka_unit_test(an_overwrite_ring_gives_the_newest_records_once_and_counts_the_rest),
           cmocka_unit_test(an_observer_gets_no_record_that_has_been_overwritten))
