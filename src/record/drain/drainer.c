#include "record/drain/drainer.h"

#include "base/clock.h"
#include "perfdata/framer.h"
#include "record/drain/priority.h"

/* Waking is the main cost of draining. This is as seldom as lets a stack be mended within 20 ms. */
#define LONGEST_INTERVAL (18 * NS_PER_MS)
#define SHORTEST_INTERVAL (10 * NS_PER_MS)
#define VISITS_IN_FILLING_TIME 3
/* Either is a sign that an ordinary thread may not get its turn in time. */
#define CROWD_FOR_EACH_CPU 16
#define ALARMING_DELAY (3 * LONGEST_INTERVAL)
#define STANDBY_INTERVAL (5 * NS_PER_MS)

struct drainer drainer_of(struct ring_group_options options, struct mapped_files *held)
{
    held->clock = options.live->events.items[0]->attr.clockid;
    return (struct drainer){.options = options, .held = held};
}

void drainer_divide(struct drainer *drainer, size_t group_count)
{
    size_t cpus = drainer->rings.by_cpu.count;
    size_t cpus_in_group = MAX(ALIGN_UP(cpus, group_count) / group_count, 1);
    for (size_t first = 0; !first || first < cpus; first += cpus_in_group)
        vec_push(&drainer->groups,
                 ring_group_of(&drainer->options, drainer->rings.by_cpu.items + first,
                               MIN(cpus_in_group, cpus - first)));
    vec_extend(&drainer->parts, drainer->groups.count - 1);
}

/* Returns 0 if ticks would be too frequent, or if nothing tells how fast the rings fill. */
static uint64_t safe_interval(const struct drainer *drainer)
{
    uint64_t interval = drainer->rings.least_filling_time / VISITS_IN_FILLING_TIME;
    return interval < SHORTEST_INTERVAL ? 0 : MIN(interval, LONGEST_INTERVAL);
}

uint64_t drainer_plan_wake_ups(const struct drainer *drainer, fd_vec *fds)
{
    /* The kernel would wake the caller after each half ring, however little is left in it. */
    bool ticks_suffice = safe_interval(drainer);
    for (size_t cpu = 0; cpu < drainer->rings.by_cpu.count; cpu++) {
        const struct ring *rings = drainer->rings.by_cpu.items[cpu].of;
        if (rings[RING_TRACKER].control)
            vec_push(fds, rings[RING_TRACKER].fd);
        if (rings[RING_SAMPLES].control && cpu < drainer->groups.items->cpu_count && !ticks_suffice)
            vec_push(fds, rings[RING_SAMPLES].fd);
    }
    return safe_interval(drainer) ?: LONGEST_INTERVAL;
}

bool drainer_start(struct drainer *drainer, struct error *error)
{
    for (size_t i = 1; i < drainer->groups.count; i++)
        if (!ring_group_start(&drainer->groups.items[i]))
            return fail_errno(error, "cannot start a thread");
    return true;
}

static void follow(struct drainer *drainer, const struct record *record)
{
    mapped_files_follow(drainer->held, record);
    if (drainer->on_task_record)
        drainer->on_task_record(drainer->context, record);
}

static void take_description(struct drainer *drainer, const byte_vec *records, size_t start)
{
    for (size_t at = start; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        struct record record;
        drainer->thread_count += header->type == PERF_RECORD_COMM;
        if (record_decode(drainer->options.live, header, &record))
            follow(drainer, &record);
        at += header->size;
    }
}

void drainer_describe_process(struct drainer *drainer, pid_t pid, byte_vec *out)
{
    if (pid <= 0 || !process_table_take_undescribed(&drainer->held->processes, pid))
        return;
    size_t start = out->count;
    synthesize_process(&drainer->synthesizer, pid, out);
    take_description(drainer, out, start);
}

static void drain_tracker(struct drainer *drainer, struct ring *ring, byte_vec *out)
{
    ring_begin(ring);
    for (const struct perf_event_header *header; (header = ring_next(ring));) {
        struct record record;
        if (!record_decode(drainer->options.live, header, &record))
            continue;
        if (header->type == PERF_RECORD_LOST) {
            drainer->tracker_losses += record.body.lost.count;
            continue;
        }
        vec_push(&drainer->task_records,
                 (struct task_record_place){.time = record.sample.time, .offset = out->count});
        pack_bytes(out, header, header->size);
    }
    ring_done(ring);
}

static int compare_places(const void *one, const void *other)
{
    const struct task_record_place *a = one;
    const struct task_record_place *b = other;
    return COMPARE(a->time, b->time) ?: COMPARE(a->offset, b->offset);
}

/* A process moves between CPUs, so only the time tells on which side of an exec a map lies. */
static void follow_processes(struct drainer *drainer, const byte_vec *records)
{
    vec_sort(&drainer->task_records, compare_places);
    vec_for_each (place, &drainer->task_records) {
        const struct perf_event_header *header = (const void *)(records->items + place->offset);
        struct record record;
        if (!record_decode(drainer->options.live, header, &record))
            continue;
        drainer->thread_count +=
            (header->type == PERF_RECORD_FORK) - (header->type == PERF_RECORD_EXIT);
        process_table_apply(&drainer->held->processes, &record);
        follow(drainer, &record);
        if (header->type == PERF_RECORD_FORK && drainer->options.lists_processes)
            vec_push(&drainer->findings.processes, record.body.task.parent_pid);
    }
    drainer->task_records.count = 0;
}

static void prepare_for_load(struct drainer *drainer)
{
    drainer->is_prepared_for_load = true;
    uint64_t patience = (safe_interval(drainer) ?: LONGEST_INTERVAL) + STANDBY_INTERVAL;
    vec_for_each (group, &drainer->groups) {
        bool is_realtime =
            drainer->options.realtime_priority ||
            take_realtime_priority(group->has_thread ? group->thread : pthread_self());
        ring_group_add_standby(group, is_realtime, patience, STANDBY_INTERVAL);
    }
}

static void watch_load(struct drainer *drainer, uint64_t now)
{
    bool is_late = drainer->drained_at && now > drainer->drained_at &&
                   now - drainer->drained_at > ALARMING_DELAY;
    bool is_crowded =
        drainer->thread_count > CROWD_FOR_EACH_CPU * (int64_t)drainer->rings.by_cpu.count;
    if ((is_late || is_crowded) && !drainer->is_prepared_for_load)
        prepare_for_load(drainer);
}

void drainer_drain(struct drainer *drainer, size_t room, byte_vec *out)
{
    drainer->findings.last_full_copy.tid = 0;
    /* Samples first, so that whatever explains one is there by the end of the same visit. */
    for (size_t i = 0; i < drainer->groups.count; i++)
        ring_group_collect(&drainer->groups.items[i], i ? drainer->drained_at : UINT64_MAX,
                           room / drainer->groups.count, i ? &drainer->parts.items[i - 1] : out,
                           &drainer->findings);
    vec_for_each (cpu, &drainer->rings.by_cpu)
        if (cpu->of[RING_TRACKER].control)
            drain_tracker(drainer, &cpu->of[RING_TRACKER], out);
    follow_processes(drainer, out);
    uint64_t now = monotonic_ns();
    watch_load(drainer, now);
    drainer->drained_at = now;

    vec_for_each (pid, &drainer->findings.processes)
        drainer_describe_process(drainer, *pid, out);
    drainer->findings.processes.count = 0;
}

void drainer_take_all_next(struct drainer *drainer)
{
    drainer->drained_at = UINT64_MAX;
    vec_for_each (group, &drainer->groups)
        ring_group_visit_overwritten(group);
}

void drainer_free(struct drainer *drainer)
{
    vec_for_each (group, &drainer->groups)
        ring_group_free(group);
    vec_for_each (part, &drainer->parts)
        vec_free(part);
    vec_free(&drainer->groups);
    vec_free(&drainer->parts);
    rings_unmap(&drainer->rings);
    ring_group_findings_free(&drainer->findings);
    vec_free(&drainer->task_records);
    give_back_priority();
}
