#include "record/drain/ring_group.h"

#include "base/clock.h"
#include "base/io.h"
#include "perfdata/framer.h"
#include "record/drain/priority.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <sys/uio.h>

#define TOUCH_STEP 4096
#define STACK_TOP UINT64_MAX
#define STACK_ENDS_LIMIT 4096

/* The kernel's copy stops at a page that was never used, as in a large local buffer. Reading a byte
 * maps such a page, and later copies go on past it. */
static void touch_stack(struct lane *lane, const struct record *record)
{
    const struct sample *sample = &record->sample;
    uint64_t pointer = sampled_stack_pointer(arch_of_host(), &record->event->attr, sample);
    uint64_t end = pointer + sample->stack.size;
    uint64_t key = hash_u64(end / TOUCH_STEP) ^ (uint32_t)sample->tid;
    if (map_get(&lane->stack_ends, key).number >= lane->visits)
        return;

    char bytes[(UINT16_MAX + 1) / TOUCH_STEP + 1];
    struct iovec pages[COUNT_OF(bytes)];
    size_t count = 0;
    for (; count < COUNT_OF(pages) && end < pointer + sample->stack_space; end += TOUCH_STEP)
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is another process's address */
        pages[count++] = (struct iovec){(void *)(uintptr_t)end, 1};
    bool touched =
        process_vm_readv(sample->tid, &(struct iovec){bytes, count}, 1, pages, count, 0) > 0;

    if (lane->stack_ends.count > STACK_ENDS_LIMIT)
        map_free(&lane->stack_ends);
    /* Where nothing at all was copied, the stack may only be about to grow there. */
    map_put_number(&lane->stack_ends, key,
                   touched || !sample->stack.size ? lane->visits : STACK_TOP);
}

/* A record has room for the whole copy, whatever was copied; only what was is passed on. */
static void take_sample_with_stack(struct lane *lane, struct record *record)
{
    struct sample *sample = &record->sample;
    if (sample->stack.size < sample->stack_space) {
        touch_stack(lane, record);
        if (!lane->options->keeps_stack_space)
            sample->stack_space = MIN(sample->stack_space, ALIGN_UP(sample->stack.size + 1, 8));
    }
    sample_encode(&record->event->attr, sample, &lane->records);
}

static void report_dropped(struct lane *lane, const struct record *next)
{
    struct sample sample_id = next->sample;
    sample_id.misc = 0;
    union sideband body = {.lost = {next->event->ids.items[0], lane->dropped_unreported}};
    sideband_encode(&next->event->attr, PERF_RECORD_LOST, &body, &sample_id, &lane->records);
    lane->dropped_unreported = 0;
}

static void take_sample(struct lane *lane, struct record *record, size_t room)
{
    const struct lane_options *options = lane->options;
    struct lane_findings *findings = &lane->findings;
    size_t event = record->event->index;
    findings->met_trigger |= options->first_trigger_event &&
                             event >= options->first_trigger_event &&
                             event < options->past_trigger_events;
    if (lane->records.count >= room) {
        ++*vec_slot(&findings->dropped, event);
        lane->dropped_unreported++;
        return;
    }
    if (lane->dropped_unreported)
        report_dropped(lane, record);
    if (options->lists_processes &&
        (!findings->processes.count || vec_last(&findings->processes) != record->sample.pid))
        vec_push(&findings->processes, record->sample.pid);
    if (record->sample.stack_space)
        take_sample_with_stack(lane, record);
    else
        pack_bytes(&lane->records, record->header, record->header->size);
}

/* The kernel does not count what it overwrites, so that is worked out from its size. */
static void count_overwritten(struct lane *lane, struct ring *ring)
{
    const uint64_t *unread = ring->unread.items;
    size_t count = ring->unread.count;
    if (lane->options->counts_overwritten && count > 1)
        lane->dropped_unreported +=
            ring->overwritten * (count - 1) / (unread[count - 1] - unread[0]);
    ring->overwritten = 0;
}

static void visit(struct lane *lane, enum ring_kind kind, size_t room)
{
    lane->visits++;
    for (size_t i = 0; i < lane->cpu_count; i++) {
        struct ring *ring = &lane->cpus[i].of[kind];
        if (!ring->control)
            continue;
        ring_begin(ring);
        count_overwritten(lane, ring);
        for (const struct perf_event_header *header; (header = ring_next(ring));) {
            struct record record;
            if (header->type == PERF_RECORD_SAMPLE &&
                record_decode(lane->options->live, header, &record))
                take_sample(lane, &record, room);
            else
                pack_bytes(&lane->records, header, header->size);
        }
        ring_done(ring);
    }
}

static void visit_forward(struct lane *lane)
{
    lane->visited_at = monotonic_ns();
    visit(lane, RING_SAMPLES, lane->room);
}

static void *run(void *context)
{
    struct lane *lane = context;
    struct error same_as_for_the_first_thread;
    pthread_setname_np(pthread_self(), "uncork-lane");
    take_priority(lane->options->realtime_priority, &same_as_for_the_first_thread);
    while (poll(lane->watched.items, lane->watched.count, -1) >= 0 || errno == EINTR) {
        if (vec_last(&lane->watched).revents)
            break;
        vec_for_each (watched, &lane->watched)
            if (watched->revents & ~POLLIN)
                watched->fd = -1;
        pthread_mutex_lock(&lane->lock);
        visit_forward(lane);
        pthread_mutex_unlock(&lane->lock);
    }
    return NULL;
}

bool lane_start(struct lane *lane)
{
    for (size_t i = 0; i < lane->cpu_count; i++)
        if (lane->cpus[i].of[RING_SAMPLES].control)
            vec_push(&lane->watched, (struct pollfd){lane->cpus[i].of[RING_SAMPLES].fd, POLLIN});
    lane->stop = eventfd(0, EFD_CLOEXEC);
    vec_push(&lane->watched, (struct pollfd){lane->stop, POLLIN});
    if (lane->stop >= 0)
        errno = pthread_create(&lane->thread, NULL, run, lane);
    lane->has_thread = !errno;
    if (!lane->has_thread)
        close_fd(&lane->stop);
    return lane->has_thread;
}

static void move_findings(struct lane_findings *from, struct lane_findings *to)
{
    vec_append(&to->processes, from->processes.items, from->processes.count);
    for (size_t i = 0; i < from->dropped.count; i++)
        *vec_slot(&to->dropped, i) += from->dropped.items[i];
    to->met_trigger |= from->met_trigger;
    from->processes.count = from->dropped.count = 0;
    from->met_trigger = false;
}

static void swap_records(byte_vec *one, byte_vec *other)
{
    byte_vec kept = *one;
    *one = *other;
    *other = kept;
}

void lane_collect(struct lane *lane, uint64_t since, size_t room, byte_vec *out,
                  struct lane_findings *findings)
{
    pthread_mutex_lock(&lane->lock);
    lane->room = room;
    if (lane->visited_at <= since)
        visit_forward(lane);
    if (out->count)
        vec_append(out, lane->records.items, lane->records.count);
    else
        swap_records(out, &lane->records);
    lane->records.count = 0;
    move_findings(&lane->findings, findings);
    pthread_mutex_unlock(&lane->lock);
}

void lane_visit_overwritten(struct lane *lane)
{
    pthread_mutex_lock(&lane->lock);
    visit(lane, RING_OVERWRITTEN, SIZE_MAX);
    pthread_mutex_unlock(&lane->lock);
}

void lane_free(struct lane *lane)
{
    if (lane->has_thread) {
        eventfd_write(lane->stop, 1);
        pthread_join(lane->thread, NULL);
        close_fd(&lane->stop);
    }
    vec_free(&lane->watched);
    vec_free(&lane->records);
    lane_findings_free(&lane->findings);
    map_free(&lane->stack_ends);
}

void lane_findings_free(struct lane_findings *findings)
{
    vec_free(&findings->processes);
    vec_free(&findings->dropped);
}
