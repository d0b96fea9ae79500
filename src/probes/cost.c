#include "probes/cost.h"

#include "base/clock.h"
#include "base/io.h"
#include "events/open.h"
#include "host/maps.h"
#include "probes/uprobes.h"
#include "ring/ring.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>

#define BATCHES 9
#define CALLS_IN_BATCH 16
#define RING_SIZE (64 * KIB)

#ifdef __aarch64__
#define BREAKPOINT_LENGTH 4
#else
#define BREAKPOINT_LENGTH sizeof(long)
#endif

#define PROBED __attribute__((noinline, no_sanitize("address", "thread", "undefined")))

/* The kernel can emulate the push that starts most functions, but must step through a return. */
PROBED static void returns_at_once(void)
{
    __asm__ volatile("");
}

PROBED static void starts_with_push(void)
{
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
}

static int compare_times(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The median is that of a batch in which uncork kept its CPU. */
static uint64_t time_calls(void (*volatile function)(void))
{
    uint64_t times[BATCHES];
    for (size_t batch = 0; batch < BATCHES; batch++) {
        uint64_t start = monotonic_ns();
        for (size_t call = 0; call < CALLS_IN_BATCH; call++)
            function();
        times[batch] = monotonic_ns() - start;
    }
    qsort(times, BATCHES, sizeof *times, compare_times);
    return times[BATCHES / 2] / CALLS_IN_BATCH;
}

static struct hit_costs time_with(struct perf_event_attr attr)
{
    attr.size = sizeof attr;
    attr.sample_period = 1;
    attr.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    attr.exclude_hv = 1;
    int fd = attr_open(&attr,
                       (struct event_place){.tid = 0, .cpu = -1, .cgroup_fd = -1, .group_fd = -1});
    /* Without a ring, a hit costs a little less. */
    struct ring ring = {0};
    if (fd >= 0)
        ring_map(&ring, fd, RING_SIZE);
    struct hit_costs costs = {0};
    if (fd >= 0)
        costs = (struct hit_costs){.on_push = time_calls(starts_with_push),
                                   .elsewhere = time_calls(returns_at_once)};
    ring_unmap(&ring);
    close_fd(&fd);
    return costs;
}

static struct hit_costs breakpoint_cost(void)
{
    return time_with((struct perf_event_attr){.type = PERF_TYPE_BREAKPOINT,
                                              .bp_type = HW_BREAKPOINT_X,
                                              .bp_addr = (uintptr_t)returns_at_once,
                                              .bp_len = BREAKPOINT_LENGTH,
                                              .exclude_kernel = 1});
}

static uint64_t offset_in_own_file(void (*function)(void))
{
    char *maps = host_read(&(struct host){0}, "/proc/self/maps");
    uint64_t offset = 0;
    struct mmap_record mapping;
    for (char *rest = maps; maps_next(&rest, &mapping);)
        if ((uintptr_t)function - mapping.start < mapping.size)
            offset = (uintptr_t)function - mapping.start + mapping.offset;
    free(maps);
    return offset;
}

static struct hit_costs uprobe_cost(void)
{
    uint64_t offsets[] = {offset_in_own_file(starts_with_push),
                          offset_in_own_file(returns_at_once)};
    struct uprobes uprobes = {0};
    int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    int64_t id = file >= 0 && offsets[0] && uprobes_open(&uprobes)
                     ? uprobes_define(&uprobes, file, offsets, COUNT_OF(offsets), false)
                     : -1;
    struct perf_event_attr attr = {.type = PERF_TYPE_TRACEPOINT, .config = (uint64_t)id};
    struct hit_costs cost = id >= 0 ? time_with(attr) : (struct hit_costs){0};
    uprobes_close(&uprobes);
    close_fd(&file);
    return cost;
}

struct hit_costs probe_hit_costs(bool uses_uprobes)
{
    static struct hit_costs cost;
    static bool is_measured;
    if (!is_measured)
        cost = uses_uprobes ? uprobe_cost() : breakpoint_cost();
    is_measured = true;
    return cost;
}
