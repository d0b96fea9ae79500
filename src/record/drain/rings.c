#include "record/drain/rings.h"

#include "base/clock.h"
#include "base/text.h"
#include "measure/sampling.h"
#include "record/drain/ring_plan.h"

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
    int last_cpu = 0;
    vec_for_each (descriptor, &set->all)
        last_cpu = MAX(last_cpu, descriptor->cpu);
    struct cpu_rings *cpus = vec_extend(&rings->by_cpu, (size_t)last_cpu + 1);
    vec_for_each (descriptor, &set->all) {
        const struct event *event = event_of(set, descriptor);
        enum ring_kind kind = kind_for(set, event);
        struct ring *ring = &cpus[descriptor->cpu].of[kind];
        bool is_tracker = kind == RING_TRACKER;
        if ((!ring->control && !ring_open(ring, &event->attr, descriptor->cpu,
                                          is_tracker ? plan.tracker : plan.samples,
                                          is_tracker ? plan.tracker / 4 : plan.watermark)) ||
            ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0)
            return false;
    }
    return true;
}

/* Only a trial tells, since the user's other recordings cannot be seen. */
static bool has_room_for_more(const cpu_set *cpus, size_t size)
{
    struct rings trial = {0};
    bool fits = true;
    vec_for_each (cpu, cpus) {
        struct cpu_rings *added = vec_extend(&trial.by_cpu, 1);
        fits = fits && ring_open(added->of, &(struct perf_event_attr){0}, *cpu, size, size);
    }
    int cause = errno;
    rings_unmap(&trial);
    errno = cause;
    return fits;
}

static bool explain_failure(struct ring_plan plan, struct error *error)
{
    error_set_errno(error, "cannot map a ring of %s for each CPU", format_size(plan.samples).text);
    if (error->code == EPERM)
        error_append(
            error, "\nThat is more than this user may lock: give a smaller -m, " RING_LOCK_ADVICE);
    return false;
}

bool rings_map(struct rings *rings, const struct descriptors *set, size_t size, size_t spare,
               struct error *error)
{
    size_t cpus = MAX(set->online.count, 1);
    struct ring_demand demand = ring_demand_of(set->events, cpus, size);
    struct ring_plan plan = ring_plan_for(&demand, lockable_memory(set->options.host, cpus));
    if (size && size < plan.samples)
        note(set->options.notes, "-m is raised to %s, to hold two stack copies",
             format_size(plan.samples).text);
    /* The user's other recordings draw on the same allowance. */
    while (!map_all(rings, set, plan) || (spare && !has_room_for_more(&set->online, spare))) {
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
    vec_for_each (cpu, &rings->by_cpu) {
        for (enum ring_kind kind = 0; kind < RING_KINDS; kind++)
            ring_close(&cpu->of[kind]);
    }
    vec_free(&rings->by_cpu);
}
