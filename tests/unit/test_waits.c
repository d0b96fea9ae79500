/* Waits from made-up switches and looks, whose true lengths are known. */
#include "base/clock.h"
#include "perfdata/wait.h"
#include "sources/waits/blocked_sampler.h"
#include "sources/waits/estimator.h"
#include "sources/waits/waits.h"

#include "unit.h"

#define THREADS 3
#define PLACES 5
#define STRETCH (200 * NS_PER_MS)
#define STRETCHES 20

/* Each thread goes through these in turn. A place is its index plus one. */
static const struct step {
    uint64_t running, waiting; /* microseconds, of which up to a fifth more are added at random */
    int repeats;
} steps[PLACES] = {
    {.running = 5, .waiting = 200, .repeats = 12}, {.running = 900, .waiting = 200, .repeats = 6},
    {.running = 5, .waiting = 650, .repeats = 3},  {.running = 5, .waiting = 3000, .repeats = 1},
    {.running = 5, .waiting = 4, .repeats = 200}, /* too short for any look */
};

struct totals {
    uint64_t by_thread[THREADS];
    uint64_t by_place[PLACES + 1]; /* 0 has those without a stack */
};

struct simulation {
    struct metadata stored;
    struct wait_estimator estimator;
    uint64_t seed, look_interval;
    struct totals truth, estimate;
};

static void add_wait(struct simulation *simulation, int32_t tid, uint64_t end, uint64_t length,
                     uint64_t place)
{
    byte_vec record = {0};
    sample_encode(&simulation->stored.events.items[0]->attr,
                  &(struct sample){.tid = tid, .time = end, .period = length, .ip = place},
                  &record);
    wait_estimator_add(&simulation->estimator, packed(&record));
    vec_free(&record);
}

static void run_thread(struct simulation *simulation, int32_t tid)
{
    const uint64_t look_time = 10 * NS_PER_US;
    uint64_t interval = simulation->look_interval;
    uint64_t look = 0;
    for (uint64_t time = 0, place = 0; time < STRETCH; place = (place + 1) % PLACES) {
        for (int i = 0; i < steps[place].repeats; i++) {
            uint64_t length = steps[place].waiting * (1000 + random_below(&simulation->seed, 200));
            time += steps[place].running * NS_PER_US;
            while (look < time)
                look += interval / 2 + random_below(&simulation->seed, interval);
            time += length;
            add_wait(simulation, tid, time, length, look + look_time < time ? place + 1 : 0);
            simulation->truth.by_thread[tid] += length;
            simulation->truth.by_place[place + 1] += length;
        }
    }
}

static void take_estimate(struct simulation *simulation)
{
    byte_vec records = wait_estimator_take(&simulation->estimator);
    for (size_t at = 0; at < records.count;) {
        const struct perf_event_header *header = (const void *)(records.items + at);
        struct record record;
        assert_true(record_decode(&simulation->stored, header, &record));
        simulation->estimate.by_thread[record.sample.tid] += record.sample.period;
        simulation->estimate.by_place[record.sample.ip] += record.sample.period;
        at += header->size;
    }
    vec_free(&records);
}

static void simulate(uint64_t look_interval)
{
    struct simulation simulation = {.seed = look_interval, .look_interval = look_interval};
    struct perf_event_attr attr = {.type = PERF_TYPE_SOFTWARE,
                                   .config = PERF_COUNT_SW_BPF_OUTPUT,
                                   .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                  PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD};
    metadata_add_event(&simulation.stored, &attr, WAIT_EVENT_NAME);
    simulation.estimator = wait_estimator_of(&simulation.stored);
    for (int i = 0; i < STRETCHES; i++) {
        for (int32_t tid = 0; tid < THREADS; tid++)
            run_thread(&simulation, tid);
        take_estimate(&simulation);
    }

    const struct totals *truth = &simulation.truth;
    const struct totals *estimate = &simulation.estimate;
    assert_memory_equal(estimate->by_thread, truth->by_thread, sizeof truth->by_thread);
    uint64_t point = (truth->by_thread[0] + truth->by_thread[1] + truth->by_thread[2]) / 100;
    for (size_t place = 1; place < PLACES; place++)
        assert_in_range(estimate->by_place[place], truth->by_place[place] - 3 * point,
                        truth->by_place[place] + 3 * point);
    /* What looks cannot see is not laid at another place's door. */
    assert_in_range(estimate->by_place[0], truth->by_place[PLACES],
                    truth->by_place[PLACES] + 3 * point);
    wait_estimator_free(&simulation.estimator);
    metadata_free(&simulation.stored);
}

static void shares_are_close_and_totals_exact_at_any_rate_of_looks(void **state)
{
    simulate(500 * NS_PER_US);
    simulate(2 * NS_PER_MS);
    simulate(6 * NS_PER_MS);
}

struct lengths {
    uint64_t asleep, runnable;
};

static void add_length(void *context, const struct wait_end *end)
{
    const struct record *wait = end->record;
    struct lengths *lengths = context;
    *(wait->sample.misc & WAIT_MISC_PREEMPTED ? &lengths->runnable : &lengths->asleep) +=
        wait->sample.period;
}

/* A thread sleeps from 10, runs from 30 and ends at 40. The recording ends at 1,000. */
static struct lengths waits_with_look(uint64_t start, uint64_t end, uint64_t address)
{
    const struct perf_event_header out = {.type = PERF_RECORD_SWITCH,
                                          .misc = PERF_RECORD_MISC_SWITCH_OUT};
    const struct perf_event_header in = {.type = PERF_RECORD_SWITCH};
    const struct perf_event_header ending = {.type = PERF_RECORD_EXIT};
    struct record story[] = {
        {.header = &out, .sample = {.tid = 1, .time = 10}},
        {.header = &in, .sample = {.tid = 1, .time = 30}},
        {.header = &ending, .sample = {.tid = 1, .time = 40}, .body.task.tid = 1},
        {.header = &out, .sample = {.tid = LOOKER_ALL_THREADS, .time = 1000}},
    };
    struct record look = {.header = &(struct perf_event_header){.type = PERF_RECORD_SAMPLE},
                          .sample = {.misc = PERF_RECORD_MISC_USER,
                                     .tid = 1,
                                     .ip = address,
                                     .time = end,
                                     .period = end - start}};
    struct waits waits = {0};
    struct lengths lengths = {0};
    for (size_t i = 0; i < COUNT_OF(story); i++) {
        if (i && story[i - 1].sample.time < end && end < story[i].sample.time)
            waits_add(&waits, &look, add_length, &lengths);
        if (story[i].header == &ending)
            waits_notice(&waits, &story[i]);
        else
            waits_add(&waits, &story[i], add_length, &lengths);
    }
    waits_free(&waits);
    return lengths;
}

static void a_look_that_outlasts_its_thread_starts_no_wait(void **state)
{
    struct lengths lengths = waits_with_look(20, 50, 1);
    assert_int_equal(lengths.asleep, 20);
    assert_int_equal(lengths.runnable, 0);
}

static void a_sleep_ends_when_a_look_finds_its_thread_runnable(void **state)
{
    struct lengths lengths = waits_with_look(14, 15, 0);
    assert_int_equal(lengths.asleep, 5);
    assert_int_equal(lengths.runnable, 15);
    /* This one may have seen it before it went to sleep. */
    assert_int_equal(waits_with_look(9, 15, 0).asleep, 20);
}

UNIT_TESTS(cmocka_unit_test(shares_are_close_and_totals_exact_at_any_rate_of_looks),
           cmocka_unit_test(a_look_that_outlasts_its_thread_starts_no_wait),
           cmocka_unit_test(a_sleep_ends_when_a_look_finds_its_thread_runnable))
