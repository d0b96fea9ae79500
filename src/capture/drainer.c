#include "capture/drainer.h"

#include "perfdata/framer.h"
#include "unwind/unwind.h"

#include <sys/uio.h>

#define TOUCH_STEP 4096
#define STACK_TOP UINT64_MAX
#define STACK_ENDS_LIMIT 4096

/* The kernel's copy stops at a page that was never used, as in a large local buffer. Reading a byte
 * maps such a page, and later copies go on past it. */
static void touch_stack(struct drainer *drainer, const struct record *record)
{
    const struct sample *sample = &record->sample;
    uint64_t pointer = sampled_stack_pointer(arch_of_host(), &record->event->attr, sample);
    uint64_t end = pointer + sample->stack.size;
    uint64_t key = hash_u64(end / TOUCH_STEP) ^ (uint32_t)sample->tid;
    if (map_get(&drainer->stack_ends, key).number >= drainer->drain_count)
        return;

    char bytes[(UINT16_MAX + 1) / TOUCH_STEP + 1];
    struct iovec pages[COUNT_OF(bytes)];
    size_t count = 0;
    for (; count < COUNT_OF(pages) && end < pointer + sample->stack_space; end += TOUCH_STEP)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
        pages[count++] = (struct iovec){(void *)(uintptr_t)end, 1};
    bool touched =
        process_vm_readv(sample->tid, &(struct iovec){bytes, count}, 1, pages, count, 0) > 0;

    if (drainer->stack_ends.count > STACK_ENDS_LIMIT)
        map_free(&drainer->stack_ends);
    /* Where nothing at all was copied, the stack may only be about to grow there. */
    map_put_number(&drainer->stack_ends, key,
                   touched || !sample->stack.size ? drainer->drain_count : STACK_TOP);
}

/* A record has room for the whole copy, whatever was copied; only what was is passed on. */
static void take_sample_with_stack(struct drainer *drainer, struct record *record, byte_vec *out)
{
    struct sample *sample = &record->sample;
    if (sample->stack.size < sample->stack_space) {
        touch_stack(drainer, record);
        if (!drainer->keeps_stack_space)
            sample->stack_space = MIN(sample->stack_space, ALIGN_UP(sample->stack.size + 1, 8));
    }
    sample_encode(&record->event->attr, sample, out);
}

static void report_dropped(struct drainer *drainer, const struct record *next, byte_vec *out)
{
    struct sample sample_id = next->sample;
    sample_id.misc = 0;
    union sideband body = {.lost = {next->event->ids.items[0], drainer->dropped_unreported}};
    sideband_encode(&next->event->attr, PERF_RECORD_LOST, &body, &sample_id, out);
    drainer->dropped_unreported = 0;
}

static void drain_samples(struct drainer *drainer, struct ring *ring, size_t room, byte_vec *out)
{
    for (const struct perf_event_header *header; (header = ring_next(ring));) {
        struct record record;
        if (header->type != PERF_RECORD_SAMPLE || !record_decode(drainer->live, header, &record)) {
            pack_bytes(out, header, header->size);
            continue;
        }
        drainer->met_trigger |= drainer->first_trigger_event &&
                                record.event->index >= drainer->first_trigger_event &&
                                record.event->index < drainer->past_trigger_events;
        if (out->count >= room) {
            ++*vec_slot(&drainer->dropped, record.event->index);
            drainer->dropped_unreported++;
            continue;
        }
        if (drainer->dropped_unreported)
            report_dropped(drainer, &record, out);
        if (drainer->meets_strangers &&
            !map_get(&drainer->known_processes, (uint32_t)record.sample.pid).number)
            vec_push(&drainer->strangers, record.sample.pid);
        if (record.sample.stack_space)
            take_sample_with_stack(drainer, &record, out);
        else
            pack_bytes(out, header, header->size);
    }
}

static void hold_mapped_files(struct drainer *drainer, const byte_vec *records, size_t start)
{
    for (size_t at = start; at < records->count;) {
        const struct perf_event_header *header = (const void *)(records->items + at);
        union sideband body;
        if (header->type == PERF_RECORD_MMAP2 && sideband_decode(header, &body))
            held_files_add(drainer->held, &body.mmap);
        at += header->size;
    }
}

void drainer_describe_process(struct drainer *drainer, pid_t pid, byte_vec *out)
{
    if (pid <= 0 || map_get(&drainer->known_processes, (uint32_t)pid).number)
        return;
    size_t start = out->count;
    map_put_number(&drainer->known_processes, (uint32_t)pid, 1);
    running_add_process(&drainer->running, pid, out);
    hold_mapped_files(drainer, out, start);
}

static void drain_tracker(struct drainer *drainer, struct ring *ring, byte_vec *out)
{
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
            held_files_add(drainer->held, &body.mmap);
        if (!drainer->meets_strangers)
            continue;
        /* A child has its parent's maps, and a new program reports its own. */
        if (header->type == PERF_RECORD_FORK) {
            vec_push(&drainer->strangers, body.task.parent_pid);
            if (body.task.pid != body.task.parent_pid)
                map_put_number(&drainer->known_processes, (uint32_t)body.task.pid, 1);
        } else if (header->type == PERF_RECORD_COMM && header->misc & PERF_RECORD_MISC_COMM_EXEC) {
            map_put_number(&drainer->known_processes, (uint32_t)body.comm.pid, 1);
        } else if (header->type == PERF_RECORD_EXIT && body.task.pid == body.task.tid) {
            vec_push(&drainer->departed, body.task.pid);
        }
    }
}

/* The kernel does not count what it overwrites, so that is worked out from its size. */
static void count_overwritten(struct drainer *drainer, struct ring *ring)
{
    const uint64_t *unread = ring->unread.items;
    size_t count = ring->unread.count;
    if (drainer->counts_overwritten && count > 1)
        drainer->dropped_unreported +=
            ring->overwritten * (count - 1) / (unread[count - 1] - unread[0]);
    ring->overwritten = 0;
}

static void drain_all(struct drainer *drainer, enum ring_kind kind, size_t room, byte_vec *out)
{
    vec_for_each (cpu, &drainer->rings.by_cpu) {
        struct ring *ring = &cpu->of[kind];
        if (!ring->control)
            continue;
        ring_begin(ring);
        count_overwritten(drainer, ring);
        if (kind == RING_TRACKER)
            drain_tracker(drainer, ring, out);
        else
            drain_samples(drainer, ring, room, out);
        ring_done(ring);
    }
}

void drainer_drain_overwritten(struct drainer *drainer, byte_vec *out)
{
    drain_all(drainer, RING_OVERWRITTEN, SIZE_MAX, out);
}

void drainer_drain(struct drainer *drainer, size_t room, byte_vec *out)
{
    drainer->drain_count++;
    /* Samples first, so that whatever explains one is there by the end of the same visit. */
    drain_all(drainer, RING_SAMPLES, room, out);
    drain_all(drainer, RING_TRACKER, room, out);
    vec_for_each (pid, &drainer->strangers)
        drainer_describe_process(drainer, *pid, out);
    drainer->strangers.count = 0;
    vec_for_each (pid, &drainer->departed)
        map_remove(&drainer->known_processes, (uint32_t)*pid);
    drainer->departed.count = 0;
}

void drainer_free(struct drainer *drainer)
{
    rings_unmap(&drainer->rings);
    map_free(&drainer->known_processes);
    map_free(&drainer->stack_ends);
    vec_free(&drainer->strangers);
    vec_free(&drainer->departed);
    vec_free(&drainer->dropped);
}
