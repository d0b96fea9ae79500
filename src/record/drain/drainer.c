#include "record/drain/drainer.h"

#include "base/clock.h"
#include "perfdata/framer.h"

/* Waking is the main cost of draining. This is as seldom as lets a stack be mended within 20 ms. */
#define LONGEST_INTERVAL (18 * NS_PER_MS)
#define SHORTEST_INTERVAL (10 * NS_PER_MS)
#define VISITS_IN_FILLING_TIME 3

void drainer_divide(struct drainer *drainer, size_t group_count)
{
    size_t cpus = drainer->rings.by_cpu.count;
    size_t cpus_in_group = MAX(ALIGN_UP(cpus, group_count) / group_count, 1);
    for (size_t first = 0; !first || first < cpus; first += cpus_in_group)
        vec_push(&drainer->groups,
                 (struct ring_group){&drainer->options, drainer->rings.by_cpu.items + first,
                                     MIN(cpus_in_group, cpus - first),
                                     .lock = PTHREAD_MUTEX_INITIALIZER, .room = SIZE_MAX});
    vec_extend(&drainer->parts, drainer->groups.count - 1);
}

uint64_t drainer_plan_wake_ups(const struct drainer *drainer, fd_vec *fds)
{
    /* The kernel would wake the caller after each half ring, however little is left in it. */
    uint64_t safe_interval = drainer->rings.least_filling_time / VISITS_IN_FILLING_TIME;
    bool ticks_suffice = safe_interval >= SHORTEST_INTERVAL;
    for (size_t cpu = 0; cpu < drainer->rings.by_cpu.count; cpu++) {
        const struct ring *rings = drainer->rings.by_cpu.items[cpu].of;
        if (rings[RING_TRACKER].control)
            vec_push(fds, rings[RING_TRACKER].fd);
        if (rings[RING_SAMPLES].control && cpu < drainer->groups.items->cpu_count && !ticks_suffice)
            vec_push(fds, rings[RING_SAMPLES].fd);
    }
    return ticks_suffice ? MIN(safe_interval, LONGEST_INTERVAL) : LONGEST_INTERVAL;
}

bool drainer_start(struct drainer *drainer, struct error *error)
{
    for (size_t i = 1; i < drainer->groups.count; i++)
        if (!ring_group_start(&drainer->groups.items[i]))
            return fail_errno(error, "cannot start a thread");
    return true;
}

static void hold_mapped_files(struct drainer *drainer, const byte_vec *records, size_t start)
{
    for (size_t at = start; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        union sideband body;
        if (header->type == PERF_RECORD_MMAP2 && sideband_decode(header, &body))
            mapped_files_add(drainer->held, &body.mmap);
        at += header->size;
    }
}

void drainer_describe_process(struct drainer *drainer, pid_t pid, byte_vec *out)
{
    if (pid <= 0 || map_get(&drainer->known_processes, (uint32_t)pid).number)
        return;
    size_t start = out->count;
    map_put_number(&drainer->known_processes, (uint32_t)pid, 1);
    synthesize_process(&drainer->synthesizer, pid, out);
    hold_mapped_files(drainer, out, start);
}

static void drain_tracker(struct drainer *drainer, struct ring *ring, byte_vec *out)
{
    ring_begin(ring);
    for (const struct perf_event_header *header; (header = ring_next(ring));) {
        union sideband body;
        if (!sideband_decode(header, &body))
            continue;
        if (header->type == PERF_RECORD_LOST) {
            drainer->tracker_losses += body.lost.count;
            continue;
        }
        pack_bytes(out, header, header->size);
        if (header->type == PERF_RECORD_MMAP2)
            mapped_files_add(drainer->held, &body.mmap);
        if (!drainer->options.lists_processes)
            continue;
        /* A child has its parent's maps, and a new program reports its own. */
        if (header->type == PERF_RECORD_FORK) {
            vec_push(&drainer->findings.processes, body.task.parent_pid);
            if (body.task.pid != body.task.parent_pid)
                map_put_number(&drainer->known_processes, (uint32_t)body.task.pid, 1);
        } else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
            map_put_number(&drainer->known_processes, (uint32_t)body.comm.pid, 1);
        } else if (header->type == PERF_RECORD_EXIT && body.task.pid == body.task.tid) {
            vec_push(&drainer->departed, body.task.pid);
        }
    }
    ring_done(ring);
}

void drainer_drain(struct drainer *drainer, size_t room, byte_vec *out)
{
    /* Samples first, so that whatever explains one is there by the end of the same visit. */
    for (size_t i = 0; i < drainer->groups.count; i++)
        ring_group_collect(&drainer->groups.items[i], i ? drainer->drained_at : UINT64_MAX,
                           room / drainer->groups.count, i ? &drainer->parts.items[i - 1] : out,
                           &drainer->findings);
    vec_for_each (cpu, &drainer->rings.by_cpu)
        if (cpu->of[RING_TRACKER].control)
            drain_tracker(drainer, &cpu->of[RING_TRACKER], out);
    drainer->drained_at = monotonic_ns();

    vec_for_each (pid, &drainer->findings.processes)
        drainer_describe_process(drainer, *pid, out);
    drainer->findings.processes.count = 0;
    vec_for_each (pid, &drainer->departed)
        map_remove(&drainer->known_processes, (uint32_t)*pid);
    drainer->departed.count = 0;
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
    map_free(&drainer->known_processes);
    vec_free(&drainer->departed);
}
