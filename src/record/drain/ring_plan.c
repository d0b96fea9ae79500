#include "record/drain/ring_plan.h"

#include "base/clock.h"
#include "host/privileges.h"

#include <sys/resource.h>
#include <unistd.h>

/* A ring holds this part of a second, in case the draining thread is kept waiting. */
#define RINGS_IN_A_SECOND 20
/* This is enough too, though it must be drained more often. */
#define LEAN_RINGS_IN_A_SECOND 32
#define BURST_RATE 500000
#define USUAL_SAMPLE_SIZE 256
#define SMALLEST_CHOSEN (512 * KIB)
#define LARGEST_CHOSEN (64 * MIB)
#define ALL_RINGS_LIMIT (512 * MIB)
#define LARGEST_TRACKER (256 * KIB)
#define SMALLEST_TRACKER (32 * KIB)
#define FEW_COPIES 16

struct ring_demand ring_demand_of(const struct event_list *events, size_t cpus, size_t given_size)
{
    struct ring_demand demand = {.cpus = cpus, .is_steady = true, .given_size = given_size};
    bool has_kind[2] = {0};
    vec_for_each (event, &events->all) {
        const struct perf_event_attr *attr = &event->attr;
        if (event->always_on || !attr->sample_period)
            continue;
        /* Nothing tells how often other events fire, and they come in bursts. */
        double samples = attr->freq              ? (double)attr->sample_freq
                         : event_is_clock(event) ? (double)NS_PER_S / (double)attr->sample_period
                                                 : BURST_RATE;
        demand.bytes_a_second += samples * (attr->sample_stack_user + USUAL_SAMPLE_SIZE);
        demand.is_steady &= event_is_clock(event) && !attr->context_switch;
        demand.stack_copy = MAX(demand.stack_copy, attr->sample_stack_user);
        has_kind[attr->write_backward] = true;
    }
    demand.sample_rings = has_kind[0] && has_kind[1] ? 2 : 1;
    return demand;
}

uint64_t lockable_memory(const struct host *host, size_t cpus)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_MEMLOCK, &limit);
    if (limit.rlim_max == RLIM_INFINITY || may_lock_without_limit(host))
        return UINT64_MAX;
    int64_t granted = host_read_number(host, 0, "/proc/sys/kernel/perf_event_mlock_kb");
    return (uint64_t)granted * KIB * cpus + limit.rlim_max;
}

void raise_lock_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_MEMLOCK, &limit) == 0)
        setrlimit(RLIMIT_MEMLOCK,
                  &(struct rlimit){.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max});
}

uint64_t ring_plan_memory(const struct ring_demand *demand, struct ring_plan plan)
{
    size_t control = (size_t)getpagesize();
    return demand->cpus *
           (demand->sample_rings * (plan.samples + control) + plan.tracker + control);
}

/* A ring must hold one sample while it takes the next. */
static size_t least_size(const struct ring_demand *demand)
{
    size_t size = (size_t)getpagesize();
    while (size < 2 * demand->stack_copy)
        size *= 2;
    return size;
}

static size_t wanted_size(const struct ring_demand *demand)
{
    size_t size = SMALLEST_CHOSEN;
    while (size < LARGEST_CHOSEN && (double)size * RINGS_IN_A_SECOND < demand->bytes_a_second &&
           2 * size * demand->cpus <= ALL_RINGS_LIMIT)
        size *= 2;
    return size;
}

/* The last of an allowance is not spent on headroom, which also takes time to make. */
static bool is_lavish(const struct ring_demand *demand, struct ring_plan plan, uint64_t budget)
{
    size_t half = plan.samples / 2;
    return !demand->given_size && half >= SMALLEST_CHOSEN &&
           ring_plan_memory(demand, plan) > budget / 4 * 3 &&
           (double)half * LEAN_RINGS_IN_A_SECOND >= demand->bytes_a_second;
}

struct ring_plan ring_plan_for(const struct ring_demand *demand, uint64_t budget)
{
    size_t least = MAX(least_size(demand), demand->given_size);
    size_t least_tracker = MAX(SMALLEST_TRACKER, (size_t)getpagesize());
    struct ring_plan plan = {.samples = MAX(demand->given_size ?: wanted_size(demand), least),
                             .tracker = LARGEST_TRACKER};
    if (is_lavish(demand, plan, budget))
        plan.samples /= 2;
    while (ring_plan_memory(demand, plan) > budget) {
        if (plan.tracker > least_tracker)
            plan.tracker /= 2;
        else if (plan.samples > least)
            plan = (struct ring_plan){.samples = plan.samples / 2, .tracker = LARGEST_TRACKER};
        else
            break;
    }
    /* A ring that holds only a few stack copies leaves little time to get there. */
    plan.watermark = plan.samples / (plan.samples <= FEW_COPIES * demand->stack_copy ? 4 : 2);
    return plan;
}
