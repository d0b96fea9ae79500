#include "capture/rings.h"

#include "base/clock.h"
#include "base/text.h"
#include "capture/sampling.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

/* A ring holds this part of a second, in case the draining thread is kept waiting. */
#define RINGS_IN_A_SECOND 8
#define BURST_RATE 500000
#define USUAL_SAMPLE_SIZE 256
#define SMALLEST_CHOSEN (512 * KIB)
#define LARGEST_CHOSEN (64 * MIB)
#define ALL_RINGS_LIMIT (256 * MIB)
#define TRACKER_SIZE (256 * KIB)

static size_t choose_size(const struct descriptors *set)
{
    double rate = 0;
    vec_for_each (event, &set->events->all) {
        const struct perf_event_attr *attr = &event->attr;
        if (event->always_on || !attr->sample_period)
            continue;
        /* Nothing tells how often other events fire, and they come in bursts. */
        double samples = attr->freq              ? (double)attr->sample_freq
                         : event_is_clock(event) ? (double)NS_PER_S / (double)attr->sample_period
                                                 : BURST_RATE;
        rate += samples * (attr->sample_stack_user + USUAL_SAMPLE_SIZE);
    }
    size_t size = SMALLEST_CHOSEN;
    while (size < LARGEST_CHOSEN && (double)size * RINGS_IN_A_SECOND < rate &&
           2 * size * set->online.count <= ALL_RINGS_LIMIT)
        size *= 2;
    return size;
}

/* A ring must hold one sample while it takes the next. */
static size_t least_size(const struct descriptors *set)
{
    size_t size = (size_t)getpagesize();
    vec_for_each (event, &set->events->all)
        while (size < 2 * (size_t)event->attr.sample_stack_user)
            size *= 2;
    return size;
}

static enum ring_kind kind_for(const struct descriptors *set, const struct event *event)
{
    if (event == tracker_of(set->events))
        return RING_TRACKER;
    return event->attr.write_backward ? RING_OVERWRITTEN : RING_SAMPLES;
}

static bool map_all(struct rings *rings, const struct descriptors *set, size_t size, bool is_given)
{
    size_t tracker_size = is_given && size < SMALLEST_CHOSEN / 2
                              ? TRACKER_SIZE
                              : MIN(TRACKER_SIZE, MAX(size / 4, (size_t)getpagesize() * 8));
    vec_for_each (descriptor, &set->all) {
        enum ring_kind kind = kind_for(set, event_of(set, descriptor));
        struct ring *ring = &vec_slot(&rings->by_cpu, (size_t)descriptor->cpu)->of[kind];
        bool (*map)(struct ring *, int, size_t) =
            kind == RING_OVERWRITTEN ? ring_map_overwriting : ring_map;
        if (ring->control ? ioctl(descriptor->fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) < 0
                          : !map(ring, descriptor->fd, kind == RING_TRACKER ? tracker_size : size))
            return false;
    }
    return true;
}

bool rings_map(struct rings *rings, const struct descriptors *set, size_t size, struct error *error)
{
    size_t least = least_size(set);
    if (size && size < least)
        note(set->options.notes, "-m is raised to %s, to hold two stack copies",
             format_size(least).text);
    bool is_given = size;
    for (size = MAX(size ?: choose_size(set), least); !map_all(rings, set, size, is_given);
         size /= 2) {
        int cause = errno;
        rings_unmap(rings);
        if ((cause == EPERM || cause == ENOMEM) && !is_given && size > least)
            continue;
        errno = cause;
        error_set_errno(error, "cannot map a ring of %s for each CPU", format_size(size).text);
        if (cause == EPERM)
            error_append(error,
                         "\nThat is more than this user may lock: give a smaller -m, end other "
                         "recordings, or raise 'ulimit -l' or kernel.perf_event_mlock_kb.");
        return false;
    }
    return true;
}

void rings_unmap(struct rings *rings)
{
    vec_for_each (cpu, &rings->by_cpu)
        for (enum ring_kind kind = 0; kind < RING_KINDS; kind++)
            ring_unmap(&cpu->of[kind]);
    vec_free(&rings->by_cpu);
}
