#include "session/weights.h"

#include "base/clock.h"
#include "perfdata/wait.h"

bool event_counts_nanoseconds(const struct recorded_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return event_is_wait(event) ||
           (attr->type == PERF_TYPE_SOFTWARE &&
            (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK));
}

/* Cycles pass whenever a thread runs, so at a set frequency each sample stands for equal time. */
static bool ticks_steadily(const struct perf_event_attr *attr)
{
    uint32_t counter = (uint32_t)attr->config;
    return attr->type == PERF_TYPE_HARDWARE && attr->freq && attr->sample_freq &&
           (counter == PERF_COUNT_HW_CPU_CYCLES || counter == PERF_COUNT_HW_REF_CPU_CYCLES);
}

static bool tells_time(const struct recorded_event *event)
{
    return event_counts_nanoseconds(event) || ticks_steadily(&event->attr);
}

bool weights_set(struct weights *weights, enum weight_choice wanted,
                 const struct metadata *metadata, struct error *error)
{
    const struct recorded_event *clock = NULL;
    const struct recorded_event *waits = NULL;
    vec_for_each (event, &metadata->events) {
        if (event_is_wait(*event))
            waits = *event;
        else if (!clock && tells_time(*event))
            clock = *event;
    }
    *weights = (struct weights){wanted == WEIGH_AS_USUAL && waits ? WEIGH_TIME : wanted};
    if (weights->weight_choice != WEIGH_TIME)
        return true;
    weights->clock = clock ?: waits;
    return weights->clock ||
           fail(error, "no event of this recording tells time: for --weight time, "
                       "record cpu-clock, cycles at a frequency, or --off-cpu");
}

bool weights_give_time(const struct weights *weights, const struct recorded_event *event)
{
    return weights->weight_choice == WEIGH_TIME && tells_time(event);
}

uint64_t weights_weigh(const struct weights *weights, const struct record *sample)
{
    const struct recorded_event *event = sample->event;
    if (!weights_give_time(weights, event))
        return weights->weight_choice == WEIGH_SAMPLES ? 1 : sample->sample.period;
    uint64_t ns = event_counts_nanoseconds(event) ? sample->sample.period
                                                  : NS_PER_S / event->attr.sample_freq;
    return (ns + NS_PER_US / 2) / NS_PER_US;
}

const struct recorded_event *weights_section(const struct weights *weights,
                                             const struct recorded_event *event)
{
    return weights->clock && event_is_wait(event) ? weights->clock : event;
}

enum wait_kind wait_kind_of(const struct record *sample)
{
    if (!event_is_wait(sample->event))
        return WAIT_NONE;
    return sample->sample.misc & WAIT_MISC_PREEMPTED ? WAIT_PREEMPTED : WAIT_SLEEPING;
}
