/* A ring wakes its owner only when it is part full, and that cannot be changed later. But an event
 * with O_ASYNC signals at every sample, also for its inherited copies, and that flag can. Each
 * descriptor is for one CPU, so its signal goes to the reader there, and never to the program. */
#include "record/same_cpu/readers.h"

#include "base/workers.h"
#include "record/drain/priority.h"
#include "record/same_cpu/ring_observer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It is ignored by default, so a stray one harms nothing. */
#define WAKING_SIGNAL SIGURG

struct reader {
    struct readers *all;
    pthread_t thread;
    size_t cpu;
    struct ring_observer ring;
};

bool attr_suits_readers(const struct perf_event_attr *attr)
{
    bool is_clock =
        attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK;
    bool is_hit = attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT;
    return attr->sample_period && (attr->type == PERF_TYPE_SOFTWARE ? is_clock : !is_hit);
}

bool attr_samples_waits(const struct perf_event_attr *attr)
{
    return attr->type == PERF_TYPE_SOFTWARE && attr->config == PERF_COUNT_SW_CONTEXT_SWITCHES &&
           attr->context_switch && !attr->write_backward;
}

static sigset_t waking_signals(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, WAKING_SIGNAL);
    return set;
}

/* The least state in which an event wakes readers; READERS_OFF if it never does. */
static enum readers_state state_for(const struct perf_event_attr *attr)
{
    return attr_suits_readers(attr)   ? READERS_ON
           : attr_samples_waits(attr) ? READERS_AT_WAITS_TOO
                                      : READERS_OFF;
}

/* A descriptor signals nobody until it has an owner, so nobody need wait for a reader to start. */
static void own_descriptors(const struct descriptors *set, size_t cpu)
{
    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = (pid_t)syscall(SYS_gettid)};
    vec_for_each (descriptor, &set->all)
        if ((size_t)descriptor->cpu == cpu && state_for(&event_of(set, descriptor)->attr) &&
            fcntl(descriptor->fd, F_SETSIG, WAKING_SIGNAL) == 0)
            fcntl(descriptor->fd, F_SETOWN_EX, &owner);
}

/* Where waits are sampled, so is the switch to the reader, and that of a thread which has just
 * blocked. So the sample that woke the reader need not be the last. Only each thread's last wait
 * can still be read at, and only the last sample of a running thread. */
static void take_samples(struct reader *reader)
{
    const struct readers_options *options = &reader->all->options;
    struct newest_samples samples = ring_observer_look(&reader->ring);
    pid_t waiting[NEWEST_SAMPLE_LIMIT];
    size_t waits = 0;
    bool has_met_running = false;
    for (size_t i = 0; i < samples.count; i++) {
        struct record record;
        if (!ring_observer_decode(&reader->ring, samples.positions[i], options->recording.live,
                                  &record))
            return;
        enum readers_state needed = state_for(&record.event->attr);
        bool is_outdated = needed == READERS_ON && has_met_running;
        for (size_t j = 0; needed == READERS_AT_WAITS_TOO && j < waits; j++)
            is_outdated |= waiting[j] == record.sample.tid;
        has_met_running |= needed == READERS_ON;
        if (needed == READERS_AT_WAITS_TOO)
            waiting[waits++] = record.sample.tid;
        if (needed && !is_outdated && reader->all->state >= needed)
            options->on_sample(options->context, &record);
    }
}

static void *run(void *context)
{
    struct reader *reader = context;
    const struct readers_options *options = &reader->all->options;
    struct error same_as_for_the_drain;
    pthread_setname_np(pthread_self(), "uncork-reader");
    take_priority(options->recording.realtime_priority, &same_as_for_the_drain);
    /* That preempts under every scheduler and at any load. */
    if (!options->recording.realtime_priority)
        take_realtime_priority(pthread_self());
    own_descriptors(options->recording.descriptors, reader->cpu);

    sigset_t waking = waking_signals();
    while (!reader->all->must_stop) {
        sigwaitinfo(&waking, NULL);
        take_samples(reader);
    }
    return NULL;
}

/* Returns an errno. The thread starts on its CPU, and with its waking signal blocked. */
static int start_thread(struct reader *reader)
{
    size_t cpu = reader->cpu;
    cpu_set_t *only = allocated(CPU_ALLOC(cpu + 1));
    size_t size = CPU_ALLOC_SIZE(cpu + 1);
    CPU_ZERO_S(size, only);
    CPU_SET_S(cpu, size, only);
    pthread_attr_t attr;
    pthread_attr_init(&attr);
    pthread_attr_setaffinity_np(&attr, size, only);
    int failure = start_deaf_thread(&reader->thread, &attr, run, reader);
    pthread_attr_destroy(&attr);
    CPU_FREE(only);
    return failure;
}

static struct reader *start_reader(struct readers *readers, const struct ring *ring, size_t cpu)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    reader->all = readers;
    reader->cpu = cpu;
    ring_observer_init(&reader->ring, ring);
    int failure = start_thread(reader);
    if (!failure)
        return reader;
    readers->obstacle = failure == EINVAL ? OBSTACLE_CPUS : OBSTACLE_NO_ROOM;
    free(reader);
    return NULL;
}

static enum ring_kind ring_to_observe(const struct descriptors *set)
{
    vec_for_each (event, &set->events->all)
        if (state_for(&event->attr) && !event->attr.write_backward)
            return RING_SAMPLES;
    return RING_OVERWRITTEN;
}

static void start_all(struct readers *readers)
{
    enum ring_kind kind = ring_to_observe(readers->options.recording.descriptors);
    const struct rings *rings = readers->options.recording.rings;
    for (size_t cpu = 0; cpu < rings->by_cpu.count; cpu++) {
        const struct ring *ring = &rings->by_cpu.items[cpu].of[kind];
        vec_push(&readers->by_cpu, ring->control ? start_reader(readers, ring, cpu) : NULL);
    }
}

void readers_switch(struct readers *readers, enum readers_state state)
{
    const struct descriptors *set = readers->options.recording.descriptors;
    if (state == readers->state)
        return;
    readers->state = state;
    if (!readers->by_cpu.count)
        start_all(readers);
    vec_for_each (descriptor, &set->all) {
        enum readers_state needed = state_for(&event_of(set, descriptor)->attr);
        if (needed)
            fcntl(descriptor->fd, F_SETFL, state >= needed ? O_ASYNC : 0);
    }
}

void readers_free(struct readers *readers)
{
    readers_switch(readers, READERS_OFF);
    readers->must_stop = true;
    vec_for_each (each, &readers->by_cpu) {
        struct reader *reader = *each;
        if (!reader)
            continue;
        pthread_kill(reader->thread, WAKING_SIGNAL);
        pthread_join(reader->thread, NULL);
        free(reader);
    }
    vec_free(&readers->by_cpu);
}
