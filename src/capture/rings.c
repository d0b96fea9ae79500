#include "capture/rings.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/ring_plan.h"
#include "capture/sampling.h"

#include <errno.h>
#include <sys/ioctl.h>

static enum ring_kind kind_for(const struct descriptors *set, const struct event *event)
{
    if (event == tracker_of(set->events))
        return RING_TRACKER;
    return event->attr.write_backward ? RING_OVERWRITTEN : RING_SAMPLES;
}

static bool map_all(struct rings *rings, const struct descriptors *set, struct ring_plan plan)
{
    vec_for_each (descriptor, &set->all) {
        enum ring_kind kind = kind_for(set, event_of(set, descriptor));
        struct ring *ring = &vec_slot(&rings->by_cpu, (size_t)descriptor->cpu)->of[kind];
        bool (*map)(struct ring *, int, size_t) =
            kind == RING_OVERWRITTEN ? ring_map_overwriting : ring_map;
        if (ring->control
                ? ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0
                : !map(ring, descriptor->fd, kind == RING_TRACKER ? plan.tracker : plan.samples))
            return false;
    }
    return true;
}

static bool explain_failure(struct ring_plan plan, struct error *error)
{
    error_set_errno(error, "cannot map a ring of %s for each CPU", format_size(plan.samples).text);
    if (error->code == EPERM)
        error_append(error, "\nThat is more than this user may lock: give a smaller -m, end other "
                            "recordings, or raise 'ulimit -l' or kernel.perf_event_mlock_kb.");
    return false;
}

bool rings_map(struct rings *rings, const struct descriptors *set, size_t size, struct error *error)
{
    size_t cpus = MAX(set->online.count, 1);
    struct ring_demand demand = ring_demand_of(set->events, cpus, size);
    struct ring_plan plan = ring_plan_for(&demand, lockable_memory(set->options.host, cpus));
    if (size && size < plan.samples)
        note(set->options.notes, "-m is raised to %s, to hold two stack copies",
             format_size(plan.samples).text);
    /* The user's other recordings draw on the same allowance. */
    while (!map_all(rings, set, plan)) {
        int cause = errno;
        rings_unmap(rings);
        uint64_t refused = ring_plan_memory(&demand, plan);
        plan = ring_plan_for(&demand, refused - 1);
        errno = cause;
        if ((cause != EPERM && cause != ENOMEM) || ring_plan_memory(&demand, plan) == refused)
            return explain_failure(plan, error);
    }
    if (demand.is_steady && demand.bytes_a_second > 0)
        rings->least_filling_time =
            (uint64_t)((double)plan.samples / demand.bytes_a_second * NS_PER_S);
    return true;
}

void rings_unmap(struct rings *rings)
{
    vec_for_each (cpu, &rings->by_cpu)
        for (enum ring_kind kind = 0; kind < RING_KINDS; kind++)
            ring_unmap(&cpu->of[kind]);
    vec_free(&rings->by_cpu);
}
