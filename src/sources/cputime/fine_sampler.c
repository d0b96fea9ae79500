#include "sources/cputime/fine_sampler.h"

#include "base/clock.h"
#include "events/open.h"
#include "host/namespaces.h"

#include <sys/ioctl.h>
#include <unistd.h>

/* Of the average. The kernel allows no period under 10 us. */
#define LEAST_PERIOD (28 * NS_PER_US)
#define LONGEST_PERIOD (80 * NS_PER_US)
#define SAMPLES_IN_TASK 4
#define ADAPTING_TASKS 64
#define MOST_BURST_SAMPLES 12
#define LEAST_REST (4 * NS_PER_MS)
#define KEPT_BURSTS 64
#define MOST_SPAWNERS 32
#define MOST_KEPT_APART 64
#define SWITCH_RING_SIZE (64 * KIB)
#define LARGEST_SAMPLE_RING MIB
#define ALL_SAMPLE_RINGS (32 * MIB)
#define SAMPLE_HEAD_SIZE 512

enum { SWITCHES, SAMPLES };

static const struct perf_event_attr *attr_of(const struct fine_sampler *fine, size_t event)
{
    return &fine->events.all.items[event].attr;
}

static uint64_t now_of(const struct fine_sampler *fine)
{
    return record_clock_ns(fine->clock->attr.clockid);
}

uint64_t fine_sampler_draw(struct fine_sampler *fine, uint64_t limit)
{
    return hash_u64(hash_u64(++fine->draws)) % limit;
}

static void add_event(struct fine_sampler *fine, const char *name, struct perf_event_attr attr)
{
    struct event *event = event_list_add(&fine->events, name, attr.type, attr.config);
    attr.inherit = attr.sample_id_all = attr.use_clockid = 1;
    attr.clockid = fine->clock->attr.clockid;
    event->attr = attr;
    event->accepted = true;
}

static void add_events(struct fine_sampler *fine)
{
    struct perf_event_attr switches = dummy_attr();
    switches.context_switch = 1;
    switches.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
    add_event(fine, "switches", switches);

    struct perf_event_attr samples = fine->clock->attr;
    samples.freq = samples.context_switch = 0;
    samples.sample_period = fine->bursts.period = LONGEST_PERIOD;
    samples.sample_type |= PERF_SAMPLE_PERIOD;
    add_event(fine, "samples", samples);
    fine->set = (struct descriptors){
        .events = &fine->events, .options = {.host = fine->host, .sampling = true, .paused = true}};
}

static void close_rings(struct fine_sampler *fine)
{
    vec_for_each (rings, &fine->rings) {
        ring_close(&rings->switches);
        ring_close(&rings->samples);
    }
}

static bool open_rings_of_size(struct fine_sampler *fine, size_t size)
{
    vec_for_each (cpu, &fine->set.online) {
        struct fine_rings *rings = vec_slot(&fine->rings, (size_t)*cpu);
        (void)vec_slot(&fine->bursts.by_cpu, (size_t)*cpu);
        if (!ring_open(&rings->switches, attr_of(fine, SWITCHES), *cpu, SWITCH_RING_SIZE, 0) ||
            !ring_open(&rings->samples, attr_of(fine, SAMPLES), *cpu, size, 0)) {
            close_rings(fine);
            return false;
        }
    }
    return true;
}

static size_t sample_size(const struct fine_sampler *fine)
{
    return fine->clock->attr.sample_stack_user + SAMPLE_HEAD_SIZE;
}

/* Takes what the user may still lock. */
static bool open_rings(struct fine_sampler *fine)
{
    for (size_t size = LARGEST_SAMPLE_RING; size > sample_size(fine); size /= 2) {
        size_t holds = size / sample_size(fine);
        fine->burst_samples = MIN(holds, MOST_BURST_SAMPLES);
        bool is_lavish = holds >= 4 * MOST_BURST_SAMPLES && size > SWITCH_RING_SIZE;
        if (!is_lavish && size * fine->set.online.count <= ALL_SAMPLE_RINGS &&
            open_rings_of_size(fine, size))
            return true;
    }
    return false;
}

static bool is_spawner(const struct fine_sampler *fine, uint64_t number)
{
    vec_for_each (spawner, &fine->spawners)
        if (spawner->number == number)
            return true;
    return false;
}

/* Between tasks that have the same events, the kernel switches by swapping them, timers and all. A
 * spawner then hands each period that it has begun to a child, and is never sampled itself. It may
 * hand over the very events that were opened, whose period can no longer be set once that child has
 * ended. An event that is not inherited stops the swapping, which makes those switches dearer. */
static void keep_timers_apart(struct fine_sampler *fine, pid_t tid)
{
    struct perf_event_attr attr = dummy_attr();
    attr.disabled = 1;
    if (map_get(&fine->kept_apart, (uint32_t)tid).number ||
        fine->kept_apart.count == MOST_KEPT_APART)
        return;
    int fd = attr_open(&attr, place_of_thread(tid));
    if (fd >= 0)
        map_put_number(&fine->kept_apart, (uint32_t)tid, (uint64_t)fd + 1);
}

static void close_events(struct fine_sampler *fine)
{
    descriptors_close(&fine->set);
    fine->spawners.count = 0;
    map_for_each (entry, &fine->kept_apart)
        close((int)entry->value.number - 1);
    map_free(&fine->kept_apart);
}

/* One that was forked while its parent's events were being opened may have none of them. */
static bool is_covered(const struct fine_sampler *fine, const struct counted_task *task)
{
    return is_spawner(fine, task->spawner) && (task->spawner_since || task->history.runs.count);
}

void fine_sampler_cover(struct fine_sampler *fine, struct counted_task *spawner)
{
    if (fine->alarm)
        keep_timers_apart(fine, spawner->tid);
    if (fine->is_refused || is_covered(fine, spawner) || fine->spawners.count == MOST_SPAWNERS)
        return;
    if (!fine->events.all.count)
        add_events(fine);
    size_t first = fine->set.all.count;
    struct error ignored;
    keep_timers_apart(fine, spawner->tid);
    spawner->spawner_since = now_of(fine);
    if (!descriptors_open_thread(&fine->set, spawner->tid, &ignored))
        return;
    fine->is_refused = !fine->rings.count && !open_rings(fine);
    if (fine->is_refused) {
        close_events(fine);
        return;
    }
    for (size_t i = first; i < fine->set.all.count; i++) {
        const struct descriptor *opened = &fine->set.all.items[i];
        const struct fine_rings *rings = &fine->rings.items[opened->cpu];
        ioctl(opened->fd, PERF_EVENT_IOC_SET_OUTPUT,
              opened->event == SWITCHES ? rings->switches.fd : rings->samples.fd);
        if (opened->event == SWITCHES)
            ioctl(opened->fd, PERF_EVENT_IOC_ENABLE, 0);
    }
    fine->watching_since = fine->watching_since ?: now_of(fine);
    spawner->spawner = ++fine->spawner_count;
    vec_push(&fine->spawners, (struct spawner){.tid = spawner->tid, .number = spawner->spawner});
}

void fine_sampler_forget(struct fine_sampler *fine, const struct counted_task *ended)
{
    uint64_t kept = map_get(&fine->kept_apart, (uint32_t)ended->tid).number;
    if (kept) {
        close((int)kept - 1);
        map_remove(&fine->kept_apart, (uint32_t)ended->tid);
    }
    vec_for_each (spawner, &fine->spawners) {
        if (spawner->tid == ended->tid) {
            descriptors_close_thread(&fine->set, ended->tid);
            *spawner = fine->spawners.items[--fine->spawners.count];
            return;
        }
    }
}

bool fine_sampler_has_watched(const struct fine_sampler *fine, const struct counted_task *task)
{
    return fine->watching_since && task->born_at >= fine->watching_since &&
           task->history.runs.count && is_spawner(fine, task->spawner);
}

const interval_vec *fine_sampler_runs(const struct fine_sampler *fine, struct counted_task *task,
                                      uint64_t since)
{
    const interval_vec *runs = &task->history.runs;
    if (!fine->watching_since || !is_spawner(fine, task->spawner))
        return NULL;
    run_history_forget(&task->history, fine->watching_since);
    return runs->count && runs->items->start <= since ? runs : NULL;
}

void fine_sampler_adapt(struct fine_sampler *fine, uint64_t task_ns)
{
    uint64_t wanted = MIN(MAX(task_ns / SAMPLES_IN_TASK, LEAST_PERIOD), LONGEST_PERIOD);
    fine->bursts.period = (fine->bursts.period * (ADAPTING_TASKS - 1) + wanted) / ADAPTING_TASKS;
}

/* Returns its length. A new period is for the tasks that are born from now on. */
static uint64_t begin_burst(struct fine_sampler *fine)
{
    /* It varies, or tasks would only ever be seen at the same few ages. */
    uint64_t spread = fine->bursts.period * 5 / 8;
    uint64_t period = fine->bursts.period - spread + fine_sampler_draw(fine, spread) +
                      fine_sampler_draw(fine, spread);
    vec_for_each (descriptor, &fine->set.all) {
        if (descriptor->event != SAMPLES)
            continue;
        ioctl(descriptor->fd, PERF_EVENT_IOC_PERIOD, &period);
        ioctl(descriptor->fd, PERF_EVENT_IOC_ENABLE, 0);
        interval_vec *bursts = &fine->bursts.by_cpu.items[descriptor->cpu];
        if (bursts->count && vec_last(bursts).end == UINT64_MAX)
            continue;
        if (bursts->count == KEPT_BURSTS)
            memmove(bursts->items, bursts->items + 1, --bursts->count * sizeof *bursts->items);
        vec_push(bursts, (struct interval){.start = now_of(fine), .end = UINT64_MAX});
    }
    fine->is_in_burst = true;
    return period * fine->burst_samples;
}

static void cut_burst(interval_vec *bursts, uint64_t time)
{
    if (bursts->count)
        vec_last(bursts).end = MIN(vec_last(bursts).end, time);
}

static void end_burst(struct fine_sampler *fine)
{
    vec_for_each (descriptor, &fine->set.all) {
        if (descriptor->event != SAMPLES)
            continue;
        cut_burst(&fine->bursts.by_cpu.items[descriptor->cpu], now_of(fine));
        ioctl(descriptor->fd, PERF_EVENT_IOC_DISABLE, 0);
    }
    vec_for_each (bursts, &fine->bursts.by_cpu)
        cut_burst(bursts, now_of(fine));
    fine->is_in_burst = false;
}

/* Bursts take a quarter more samples than the clock would, so that they can make up for a backlog.
 * Their times are random, so that they fall in step with nothing. */
static void rest(struct fine_sampler *fine)
{
    uint64_t mean = MAX(fine->burst_samples * fine->clock_period * 7 / 10, LEAST_REST);
    fine->alarm = monotonic_ns() + mean / 2 + fine_sampler_draw(fine, mean);
}

void fine_sampler_steer(struct fine_sampler *fine, bool watches, bool bursts)
{
    watches = watches && fine->spawners.count;
    if (watches && bursts) {
        fine->alarm = fine->alarm ?: monotonic_ns();
    } else if (fine->alarm) {
        end_burst(fine);
        fine->alarm = 0;
    }
    if (!watches && fine->watching_since) {
        close_events(fine);
        fine->watching_since = 0;
    }
}

static void collect_switches(struct fine_sampler *fine, int cpu, struct task_table *table)
{
    struct ring *ring = &fine->rings.items[cpu].switches;
    size_t taken = 0;
    ring_begin(ring);
    for (const struct perf_event_header *header; (header = ring_next(ring));) {
        struct sample at;
        taken += header->size;
        if (header->type == PERF_RECORD_SWITCH &&
            sample_id_decode(attr_of(fine, SWITCHES), header, &at) && at.tid > 0)
            run_history_switch(&task_table_get(table, at.pid, at.tid)->history, cpu, at.time,
                               header->misc & PERF_RECORD_MISC_SWITCH_OUT);
    }
    ring_done(ring);
    if (taken + SAMPLE_HEAD_SIZE > ring->size && fine->watching_since)
        fine->watching_since = now_of(fine);
}

static void keep_sample(struct fine_sampler *fine, struct sample *sample)
{
    size_t offset = fine->encoded.count;
    sample->id = sample->stream_id = fine->clock_id;
    sample->period = fine->clock_period;
    if (!fine->keeps_stack_space)
        sample->stack_space = MIN(sample->stack_space, ALIGN_UP(sample->stack.size + 1, 8));
    if (sample_encode(&fine->clock->attr, sample, &fine->encoded))
        vec_push(&fine->samples,
                 (struct fine_sample){.tid = sample->tid, .time = sample->time, .offset = offset});
}

static void collect_samples(struct fine_sampler *fine, int cpu, struct task_table *table)
{
    struct ring *ring = &fine->rings.items[cpu].samples;
    size_t taken = 0;
    struct sample sample = {0};
    ring_begin(ring);
    for (const struct perf_event_header *header; (header = ring_next(ring));) {
        taken += header->size;
        if (header->type != PERF_RECORD_SAMPLE ||
            !sample_decode(attr_of(fine, SAMPLES), header, &sample) || sample.tid <= 0)
            continue;
        run_history_add_hit(&task_table_get(table, sample.pid, sample.tid)->history,
                            (struct fine_hit){.time = sample.time, .period = sample.period});
        keep_sample(fine, &sample);
    }
    ring_done(ring);
    /* A burst that could not be ended in time saw nothing once its ring was full. */
    if (taken + sample_size(fine) > ring->size)
        cut_burst(&fine->bursts.by_cpu.items[cpu], sample.time);
}

void fine_sampler_collect(struct fine_sampler *fine, struct task_table *table)
{
    for (size_t cpu = 0; cpu < fine->rings.count; cpu++) {
        if (fine->rings.items[cpu].samples.control) {
            collect_samples(fine, (int)cpu, table);
            collect_switches(fine, (int)cpu, table);
        }
    }
}

void fine_sampler_turn(struct fine_sampler *fine, struct task_table *table)
{
    if (fine->is_in_burst) {
        end_burst(fine);
        fine_sampler_collect(fine, table);
        rest(fine);
    } else {
        uint64_t length = begin_burst(fine);
        fine->alarm = monotonic_ns() + length;
    }
}

void fine_sampler_free(struct fine_sampler *fine)
{
    close_events(fine);
    event_list_free(&fine->events);
    close_rings(fine);
    vec_for_each (bursts, &fine->bursts.by_cpu)
        vec_free(bursts);
    vec_free(&fine->bursts.by_cpu);
    vec_free(&fine->rings);
    vec_free(&fine->spawners);
    vec_free(&fine->samples);
    vec_free(&fine->encoded);
}
