/* A machine with 256 CPUs: the sizes of its rings, and simulated ones through the whole recorder.
 */
#include "arch/arch.h"
#include "base/clock.h"
#include "events/parse.h"
#include "measure/describe.h"
#include "record/drain/drainer.h"
#include "record/drain/ring_plan.h"
#include "record/pipeline/pipeline.h"
#include "unit.h"

#include <sys/eventfd.h>
#include <sys/mman.h>
#include <unistd.h>

#define CPUS 256
#define GROUPS 16
#define STEPS 48
#define STEP_OF_EXEC 30
#define RING_SIZE (512 * KIB)
/* No real process has such a pid. */
#define FIRST_PID (1 << 23)

static struct ring_plan default_plan(size_t cpus, uint64_t budget)
{
    struct ring_demand demand = {cpus, 1, USUAL_FREQUENCY * 65536.0, true, STACK_COPY_LIMIT};
    struct ring_plan plan = ring_plan_for(&demand, budget);
    assert_true(ring_plan_memory(&demand, plan) <= budget);
    return plan;
}

static void rings_fit_what_the_user_may_lock(void **state)
{
    static const struct {
        size_t cpus, process_limit, samples, tracker;
    } cases[] = {
        {2, 8 * MIB, 2 * MIB, 256 * KIB},      {2, 16 * MIB, 4 * MIB, 256 * KIB},
        {4, 8 * MIB, 2 * MIB, 256 * KIB},      {16, 8 * MIB, 512 * KIB, 256 * KIB},
        {128, 8 * MIB, 512 * KIB, 32 * KIB},   {256, 8 * MIB, 256 * KIB, 256 * KIB},
        {256, 64 * KIB, 256 * KIB, 128 * KIB}, {256, 512 * MIB, 2 * MIB, 256 * KIB},
        {224, 8 * MIB, 512 * KIB, 32 * KIB},   {2, 64 * KIB, 256 * KIB, 256 * KIB},
    };
    if (getpagesize() != 4 * KIB)
        skip();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ring_plan plan =
            default_plan(cases[i].cpus, 516 * KIB * cases[i].cpus + cases[i].process_limit);
        assert_int_equal(plan.samples, cases[i].samples);
        assert_int_equal(plan.tracker, cases[i].tracker);
    }
    assert_int_equal(default_plan(128, UINT64_MAX).samples, 4 * MIB);
    assert_int_equal(default_plan(CPUS, UINT64_MAX).samples, 2 * MIB);
}

static void rings_are_watched_only_if_ticks_would_be_too_frequent(void **state)
{
    static const struct {
        uint64_t filling_ms, interval_ms, descriptors;
    } cases[] = {{64, 18, 1}, {33, 11, 1}, {16, 18, 2}, {0, 18, 2}};
    struct perf_event_mmap_page page;
    struct cpu_rings cpu = {{[RING_SAMPLES] = {&page}, [RING_TRACKER] = {&page}}};
    struct ring_group group = {.cpu_count = 1};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct drainer drainer = {.rings = {{&cpu, 1}, cases[i].filling_ms * NS_PER_MS},
                                  .groups = {&group, 1}};
        fd_vec fds = {0};
        assert_int_equal(drainer_plan_wake_ups(&drainer, &fds), cases[i].interval_ms * NS_PER_MS);
        assert_int_equal(fds.count, cases[i].descriptors);
        vec_free(&fds);
    }
}

struct fake_machine {
    struct sink sink;
    struct host host;
    struct event_list events;
    struct metadata live, stored;
    struct mapped_files held;
    struct drainer drainer;
    byte_vec real_sample, round;
    int doorbell;

    uint64_t last_time, samples[CPUS], wrong;
    u64_vec first_chain;
};

/* A page fault gives one with this program's registers and stack, on any processor. */
static bool take_real_sample(struct fake_machine *machine)
{
    struct sampling_options sampling = {.period = 1};
    struct descriptors set = {&machine->events, {&machine->host, .sampling = true}};
    struct rings rings = {0};
    struct error error;
    assert_true(events_parse(&machine->events, "page-faults:u", &machine->host, &error));
    assert_true(
        sampling_configure(&machine->events, &sampling, false, &machine->host, NULL, &error));
    bool opened = descriptors_open_thread(&set, gettid(), &error) &&
                  rings_map(&rings, &set, 0, 0, &error) && descriptors_start(&set, &error);
    volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = 1;
    descriptors_stop(&set);
    describe_events(&machine->live, &set, NULL);
    describe_events(&machine->stored, &set, &sampling);
    vec_for_each (cpu, &rings.by_cpu) {
        struct ring *ring = &cpu->of[RING_SAMPLES];
        if (!ring->control || machine->real_sample.count)
            continue;
        ring_begin(ring);
        const struct perf_event_header *header = ring_next(ring);
        if (header)
            pack_bytes(&machine->real_sample, header, header->size);
    }
    rings_unmap(&rings);
    descriptors_close(&set);
    return opened;
}

static struct ring simulated_ring(int doorbell)
{
    size_t page = (size_t)getpagesize();
    void *memory =
        mmap(NULL, page + RING_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return (struct ring){memory, (uint8_t *)memory + page, RING_SIZE, dup(doorbell)};
}

static uint64_t unread_size(const struct ring *ring)
{
    return ring->control->data_head - __atomic_load_n(&ring->control->data_tail, __ATOMIC_ACQUIRE);
}

static void publish(struct ring *ring, byte_vec *record)
{
    uint64_t head = ring->control->data_head;
    size_t before_wrap = MIN(record->count, RING_SIZE - head % RING_SIZE);
    assert_true(unread_size(ring) + record->count < RING_SIZE);
    memcpy(ring->data + head % RING_SIZE, record->items, before_wrap);
    memcpy(ring->data, record->items + before_wrap, record->count - before_wrap);
    __atomic_store_n(&ring->control->data_head, head + record->count, __ATOMIC_RELEASE);
    record->count = 0;
}

/* Each CPU's process is forked from this one, and the odd ones later lose its maps by an exec. */
static void run_for_a_step(struct fake_machine *machine, int step)
{
    const struct perf_event_attr *attr = &machine->live.events.items[0]->attr;
    struct sample sample;
    byte_vec record = {0};
    assert_true(sample_decode(attr, (const void *)machine->real_sample.items, &sample));
    for (int cpu = 0; cpu < CPUS; cpu++) {
        struct ring *rings = machine->drainer.rings.by_cpu.items[cpu].of;
        pid_t pid = FIRST_PID + cpu;
        struct sample id = {0, pid, pid, .time = monotonic_ns()};
        union sideband fork = {.task = {pid, getpid(), pid, getpid(), id.time}};
        union sideband exec = {.comm = {pid, pid, "other"}};
        if (step == 0)
            sideband_encode(attr, PERF_RECORD_FORK, &fork, &id, &record);
        id.misc = PERF_RECORD_MISC_COMM_EXEC;
        if (step == STEP_OF_EXEC && cpu % 2)
            sideband_encode(attr, PERF_RECORD_COMM, &exec, &id, &record);
        if (record.count)
            publish(&rings[RING_TRACKER], &record);
        sample.pid = sample.tid = pid;
        sample.time = id.time + 1;
        sample_encode(attr, &sample, &record);
        publish(&rings[RING_SAMPLES], &record);
    }
    vec_free(&record);
}

static void await_groups(struct fake_machine *machine)
{
    eventfd_t rung;
    eventfd_write(machine->doorbell, 1);
    for (int cpu = CPUS / GROUPS; cpu < CPUS; cpu++)
        while (unread_size(&machine->drainer.rings.by_cpu.items[cpu].of[RING_SAMPLES]))
            usleep(100);
    eventfd_read(machine->doorbell, &rung);
}

static void check_record(struct sink *sink, const struct perf_event_header *header)
{
    struct fake_machine *machine = (struct fake_machine *)sink;
    struct record record;
    if (header->type != PERF_RECORD_SAMPLE || !record_decode(&machine->stored, header, &record))
        return;
    struct words chain = record.sample.chain;
    u64_vec *first = &machine->first_chain;
    if (!first->count)
        vec_append(first, chain.items, chain.count);
    int cpu = record.sample.pid - FIRST_PID;
    bool has_maps = machine->samples[cpu]++ < STEP_OF_EXEC || cpu % 2 == 0;
    bool is_same =
        chain.count == first->count && !memcmp(chain.items, first->items, chain.count * 8);
    machine->wrong += is_same != has_maps || record.sample.time < machine->last_time;
    machine->last_time = record.sample.time;
}

static bool ignore_rotation(struct sink *sink, const struct rotation *rotation, struct error *error)
{
    return true;
}

static void drain(struct fake_machine *machine, struct pipeline *pipeline)
{
    drainer_drain(&machine->drainer, SIZE_MAX, &machine->round);
    vec_for_each (part, &machine->drainer.parts)
        pipeline_add_part(pipeline, part);
    pipeline_add_round(pipeline, &machine->round);
}

static struct pipeline_progress record_all_steps(struct fake_machine *machine)
{
    struct drainer *drainer = &machine->drainer;
    struct error error;
    *drainer = drainer_of((struct ring_group_options){.live = &machine->live}, &machine->held);
    drainer->synthesizer =
        (struct synthesizer){.host = &machine->host, .attr = &machine->live.events.items[0]->attr};
    for (int cpu = 0; cpu < CPUS; cpu++)
        vec_push(&drainer->rings.by_cpu,
                 (struct cpu_rings){{[RING_SAMPLES] = simulated_ring(machine->doorbell),
                                     [RING_TRACKER] = simulated_ring(machine->doorbell)}});
    drainer_divide(drainer, GROUPS);
    assert_true(drainer_start(drainer, &error));
    struct pipeline *pipeline =
        pipeline_start(&(struct pipeline_options){.live = &machine->live,
                                                  .stored = &machine->stored,
                                                  .sink = &machine->sink,
                                                  .held = &machine->held,
                                                  .unwinding_threads = 8},
                       &error);
    drainer_describe_process(drainer, getpid(), &machine->round);

    /* So some rounds leave the newest samples in the rings, and others find the groups asleep. */
    for (int step = 0; step < STEPS; step++) {
        run_for_a_step(machine, step);
        if (step % 5 == 0)
            await_groups(machine);
        if (step % 3 == 0)
            drain(machine, pipeline);
    }
    drainer_take_all_next(drainer);
    drain(machine, pipeline);
    struct pipeline_progress progress;
    assert_true(pipeline_finish(pipeline, &(struct rotation){.is_last = true}, &progress, &error));
    return progress;
}

static void every_sample_is_unwound_once_in_order_with_the_maps_of_its_time(void **state)
{
    static struct fake_machine machine = {{.add = check_record, .rotate = ignore_rotation}};
    machine.held = MAPPED_FILES_EMPTY;
    machine.doorbell = eventfd(0, 0);
    if (!arch_of_host() || !take_real_sample(&machine)) {
        skip();
        return; /* cmocka does not declare that it never comes back */
    }
    struct pipeline_progress progress = record_all_steps(&machine);
    for (int cpu = 0; cpu < CPUS; cpu++)
        assert_int_equal(machine.samples[cpu], STEPS);
    assert_int_equal(machine.wrong, 0);
    assert_int_equal(progress.tally.stacks[STACK_WHOLE],
                     CPUS * STEPS - CPUS / 2 * (STEPS - STEP_OF_EXEC));
    drainer_free(&machine.drainer);
}

UNIT_TESTS(cmocka_unit_test(rings_fit_what_the_user_may_lock),
           cmocka_unit_test(rings_are_watched_only_if_ticks_would_be_too_frequent),
           cmocka_unit_test(every_sample_is_unwound_once_in_order_with_the_maps_of_its_time))
