#include "sources/heap/shim/sampler.h"

#include "base/clock.h"
#include "sources/heap/shim/writer.h"

#include <math.h>

/* The interval grows by a small part with each sample. So a process that allocates little is
 * sampled finely, and its total is known to a few percent whatever its size. */
#define GROWTH_DIVISOR 1024
#define EARLY_GROWTH_DIVISOR 256
#define EARLY_INTERVALS (16 * KIB)
#define LAST_INTERVAL (512 * KIB)
/* A sample that waits for uncork costs several times as much. The interval then grows faster,
 * and goes further while samples come fast. */
#define GROWTH_DIVISOR_IF_WAITING 512
#define LAST_INTERVAL_IF_WAITING (4 * MIB)
#define USUAL_GAP_IF_WAITING (4 * NS_PER_MS)

PER_THREAD struct sampler sampler;
static _Atomic uint64_t process_interval;

/* SplitMix64. */
static uint64_t next_random(void)
{
    uint64_t value = sampler.random += UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

/* -log(u) for a uniform u, to eight digits. The program may not have loaded libm. */
static double exponential(void)
{
    uint64_t bits = next_random() | 1;
    int zeros = __builtin_clzll(bits);
    double fraction = (double)(bits << zeros >> 11) * 0x1p-53; /* from 1/2 to 1 */
    double ratio = (1 - fraction) / (1 + fraction);
    double series = 0;
    for (int power = 15; power > 0; power -= 2)
        series = series * ratio * ratio + 1.0 / power;
    return zeros * M_LN2 + 2 * ratio * series;
}

static void draw(const struct heap_shared *channel)
{
    sampler.interval = process_interval ?: channel->first_interval;
    sampler.bytes_left =
        sampler.interval > 1 ? (uint64_t)(exponential() * (double)sampler.interval) : 0;
}

static bool samples_come_fast(void)
{
    static _Atomic uint64_t last_at;
    uint64_t now = monotonic_ns();
    return now - atomic_exchange(&last_at, now) < USUAL_GAP_IF_WAITING;
}

static void grow_interval(const struct heap_shared *channel)
{
    uint64_t interval = process_interval ?: channel->first_interval;
    bool is_costly = writer_waits_at_samples();
    uint64_t divisor = is_costly ? GROWTH_DIVISOR_IF_WAITING : GROWTH_DIVISOR;
    uint64_t step = interval / (interval < EARLY_INTERVALS ? EARLY_GROWTH_DIVISOR : divisor);
    if (is_costly && samples_come_fast())
        interval = MIN(interval + step, LAST_INTERVAL_IF_WAITING);
    else
        interval = interval + step <= LAST_INTERVAL ? interval + step
                                                    : MAX(interval - step, LAST_INTERVAL);
    atomic_store_explicit(&process_interval, interval, memory_order_relaxed);
}

void sampler_take(void *block, size_t size)
{
    struct heap_shared *channel = writer_channel();
    if (!channel) {
        /* Before the C library has its environment, it is too early to tell. */
        sampler.bytes_left = environ ? UINT64_MAX : 0;
        return;
    }
    if (!sampler.interval) {
        sampler.random ^= monotonic_ns() * UINT64_C(0xbf58476d1ce4e5b9) + (uintptr_t)&sampler;
        draw(channel);
        if (!sampler_is_due(size))
            return;
    }
    struct heap_call call = {
        .address = (uintptr_t)block, .size = size, .interval = sampler.interval};
    draw(channel);
    if (!block || sampler.is_in_allocator || channel->state == HEAP_PAUSED)
        return;

    if (!channel->is_interval_fixed)
        grow_interval(channel);
    /* If the address is still known, it was freed in a way that the shim does not see. */
    sampler_note_free(block);
    uint64_t id = channel->next_id++;
    if (!blocks_add(block, id))
        channel->lost_allocations++;
    else if (!write_call(HEAP_ENTRY_ALLOCATE, id, &call))
        blocks_remove(block);
}

void sampler_release(void *block)
{
    uint64_t id = blocks_remove(block);
    if (id)
        write_entry(HEAP_ENTRY_FREE, id);
}

void sampler_settle(void *block, uint64_t id, bool is_freed)
{
    if (is_freed || !blocks_add(block, id))
        write_entry(HEAP_ENTRY_FREE, id);
}

void sampler_restart(void)
{
    sampler.bytes_left = sampler.interval = 0;
}
