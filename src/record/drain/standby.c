#include "record/drain/standby.h"

#include "base/clock.h"
#include "base/io.h"
#include "perfdata/framer.h"
#include "record/drain/priority.h"

#include <stdatomic.h>
#include <sys/timerfd.h>

#define THREAD_COUNT 16
/* Past this, they leave records in the rings, where the kernel counts what it loses. */
#define BACKLOG_LIMIT (64 * MIB)
#define LARGEST_RECORD (UINT16_MAX + 1)

/* A stretch of one ring. Two threads may copy the same records. */
struct copy {
    struct copy *next;
    size_t cpu;
    uint64_t start;
    byte_vec records;
    u64_vec ends; /* of each record, in the ring */
};

struct standby {
    struct standby_options options;
    int timer;
    pthread_t threads[THREAD_COUNT]; /* the first starts the others, and waits for them */
    atomic_bool is_stopping;
    _Atomic(struct copy *) copies;
    atomic_size_t backlog;
};

static void free_copy(struct copy *copy)
{
    vec_free(&copy->records);
    vec_free(&copy->ends);
    free(copy);
}

/* The kernel may be writing over the record, so whatever size it comes to claim must be readable.
 */
static const struct perf_event_header *record_at(const struct ring *ring, uint64_t position,
                                                 size_t size, byte_vec *scratch)
{
    size_t offset = position & (ring->size - 1);
    if (ring->size - offset >= LARGEST_RECORD)
        return (const void *)(ring->data + offset);
    size_t before_wrap = MIN(size, ring->size - offset);
    vec_reserve(scratch, LARGEST_RECORD);
    memcpy(scratch->items, ring->data + offset, before_wrap);
    memcpy(scratch->items + before_wrap, ring->data, size - before_wrap);
    return (const void *)scratch->items;
}

static void add_record(const struct standby *standby, const struct perf_event_header *header,
                       size_t size, byte_vec *out)
{
    struct record record;
    if (header->type == PERF_RECORD_SAMPLE && !standby->options.keeps_stack_space &&
        record_decode(standby->options.live, header, &record) && record.sample.stack_space) {
        trim_stack_space(&record.sample);
        if (sample_encode(&record.event->attr, &record.sample, out))
            return;
    }
    pack_bytes(out, header, size);
}

static void publish(struct standby *standby, struct copy *copy)
{
    standby->backlog += copy->records.count;
    copy->next = standby->copies;
    while (!atomic_compare_exchange_weak(&standby->copies, &copy->next, copy))
        continue;
}

/* Returns false if another thread freed the space meanwhile, so that the copy may be garbled. */
static bool empty_ring(struct standby *standby, size_t cpu)
{
    const struct ring *ring = &standby->options.cpus[cpu].of[RING_SAMPLES];
    if (!ring->control)
        return true;
    __u64 *tail = &ring->control->data_tail;
    __u64 start = __atomic_load_n(tail, __ATOMIC_ACQUIRE);
    uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
    if (start == head)
        return true;
    struct copy *copy = xmemdup(&(struct copy){.cpu = cpu, .start = start}, sizeof *copy);
    byte_vec scratch = {0};
    for (uint64_t at = start; at < head && head - start <= ring->size;) {
        const struct perf_event_header *header = (const void *)(ring->data + at % ring->size);
        size_t size = __atomic_load_n(&header->size, __ATOMIC_RELAXED);
        if (size < sizeof *header || size % sizeof *header || size > head - at)
            break;
        add_record(standby, record_at(ring, at, size, &scratch), size, &copy->records);
        vec_push(&copy->ends, at += size);
    }
    vec_free(&scratch);
    /* Unlike a load, this cannot come before the reads above. */
    if (__atomic_fetch_add(tail, 0, __ATOMIC_ACQ_REL) != start) {
        free_copy(copy);
        return false;
    }
    publish(standby, copy);
    __atomic_compare_exchange_n(tail, &start, head, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
    return true;
}

static void *stand_by(void *context)
{
    struct standby *standby = context;
    struct error cannot_fail;
    uint64_t expirations;
    pthread_setname_np(pthread_self(), "uncork-standby");
    if (!standby->options.is_realtime)
        take_priority(0, &cannot_fail);
    while (read_some(standby->timer, &expirations, sizeof expirations) > 0 && !standby->is_stopping)
        for (size_t cpu = 0; cpu < standby->options.cpu_count; cpu++)
            if (standby->backlog < BACKLOG_LIMIT)
                empty_ring(standby, cpu);
    return NULL;
}

/* Starting threads uses up a share too, and that of the group's own thread is the dearest. */
static void *start_all(void *context)
{
    struct standby *standby = context;
    size_t count = 1;
    while (count < THREAD_COUNT &&
           !pthread_create(&standby->threads[count], NULL, stand_by, standby))
        count++;
    stand_by(standby);
    while (--count)
        pthread_join(standby->threads[count], NULL);
    return NULL;
}

static void set_timer(const struct standby *standby, uint64_t first, uint64_t interval)
{
    struct itimerspec times = {.it_value = timespec_from_ns(first),
                               .it_interval = timespec_from_ns(interval)};
    timerfd_settime(standby->timer, 0, &times, NULL);
}

struct standby *standby_start(const struct standby_options *options)
{
    struct standby *standby = xcalloc(1, sizeof *standby);
    standby->options = *options;
    standby->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    if (standby->timer >= 0 &&
        !pthread_create(standby->threads, NULL, options->is_realtime ? stand_by : start_all,
                        standby)) {
        /* It could wait long for the turn in which to ask for that itself. */
        if (options->is_realtime)
            take_realtime_priority(standby->threads[0]);
        set_timer(standby, options->patience, options->interval);
        return standby;
    }
    close_fd(&standby->timer);
    free(standby);
    return NULL;
}

static int compare_copies(const void *one, const void *other)
{
    const struct copy *a = *(struct copy *const *)one;
    const struct copy *b = *(struct copy *const *)other;
    return COMPARE(a->cpu, b->cpu) ?: COMPARE(a->start, b->start);
}

static void hand_over(struct ring *ring, const struct copy *copy, standby_handler *take,
                      void *context)
{
    const uint8_t *next = copy->records.items;
    vec_for_each (end, &copy->ends) {
        const struct perf_event_header *header = (const void *)next;
        if (*end > ring->position)
            take(context, header);
        ring->position = MAX(ring->position, *end);
        next += header->size;
    }
}

void standby_read(struct standby *standby, standby_handler *take, void *context)
{
    const struct standby_options *options = &standby->options;
    for (size_t cpu = 0; cpu < options->cpu_count; cpu++)
        while (!empty_ring(standby, cpu))
            continue;
    set_timer(standby, options->patience, options->interval);

    VEC(struct copy *) copies = {0};
    for (struct copy *copy = atomic_exchange(&standby->copies, NULL); copy; copy = copy->next)
        vec_push(&copies, copy);
    vec_sort(&copies, compare_copies);
    vec_for_each (copy, &copies) {
        hand_over(&options->cpus[(*copy)->cpu].of[RING_SAMPLES], *copy, take, context);
        standby->backlog -= (*copy)->records.count;
        free_copy(*copy);
    }
    vec_free(&copies);
}

void standby_free(struct standby *standby)
{
    if (!standby)
        return;
    standby->is_stopping = true;
    set_timer(standby, 1, 20 * NS_PER_US);
    pthread_join(standby->threads[0], NULL);
    for (struct copy *copy = standby->copies, *next; copy; copy = next) {
        next = copy->next;
        free_copy(copy);
    }
    close_fd(&standby->timer);
    free(standby);
}
