#include "record/drain/ring_group.h"

#include "base/clock.h"
#include "base/io.h"
#include "host/thread_stack.h"
#include "perfdata/framer.h"
#include "record/drain/priority.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TOUCH_STEP 4096
#define STACK_TOP UINT64_MAX
#define STACK_ENDS_LIMIT 4096

struct ring_group ring_group_of(const struct ring_group_options *options, struct cpu_rings *cpus,
                                size_t cpu_count)
{
    return (struct ring_group){.options = options,
                               .cpus = cpus,
                               .cpu_count = cpu_count,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .room = SIZE_MAX};
}

/* The kernel's copy stops at a page that was never used, as in a large local buffer. Reading a byte
 * maps such a page, and later copies go on past it. Returns whether there was one. */
static bool touch_pages(pid_t tid, uint64_t pointer, uint64_t start, uint64_t end)
{
    int memory = thread_open_memory(tid);
    uint64_t top = memory < 0 ? 0 : thread_stack_top(tid, memory, pointer);
    uint64_t page = start;
    for (char byte; page < MIN(end, top) && pread(memory, &byte, 1, (off_t)page) == 1;)
        page += TOUCH_STEP;
    close_fd(&memory);
    return page > start;
}

static void touch_stack(struct ring_group *group, const struct record *record, uint64_t pointer)
{
    const struct sample *sample = &record->sample;
    uint64_t end = pointer + sample->stack.size;
    uint64_t key = hash_u64(end / TOUCH_STEP) ^ (uint32_t)sample->tid;
    if (!pointer || map_get(&group->stack_ends, key).number >= group->visits)
        return;

    bool touched =
        touch_pages(sample->tid, pointer, end, pointer + record->event->attr.sample_stack_user);
    if (group->stack_ends.count > STACK_ENDS_LIMIT)
        map_free(&group->stack_ends);
    /* Where nothing at all was copied, the stack may only be about to grow there. */
    map_put_number(&group->stack_ends, key,
                   touched || !sample->stack.size ? group->visits : STACK_TOP);
}

static void take_sample_with_stack(struct ring_group *group, struct record *record)
{
    struct sample *sample = &record->sample;
    uint64_t pointer = sampled_stack_pointer(arch_of_host(), &record->event->attr, sample);
    if (sample->stack.size < sample->stack_space) {
        touch_stack(group, record, pointer);
        if (!group->options->keeps_stack_space)
            trim_stack_space(sample);
    } else {
        group->findings.last_full_copy = (struct full_copy){
            .tid = sample->tid, .start = pointer, .end = pointer + sample->stack.size};
    }
    sample_encode(&record->event->attr, sample, &group->records);
}

static void report_dropped(struct ring_group *group, const struct record *next)
{
    struct sample sample_id = next->sample;
    sample_id.misc = 0;
    union sideband body = {
        .lost = {.id = next->event->ids.items[0], .count = group->dropped_unreported}};
    sideband_encode(&next->event->attr, PERF_RECORD_LOST, &body, &sample_id, &group->records);
    group->dropped_unreported = 0;
}

static void take_sample(struct ring_group *group, struct record *record, size_t room)
{
    const struct ring_group_options *options = group->options;
    struct ring_group_findings *findings = &group->findings;
    size_t event = record->event->index;
    findings->met_trigger |= options->first_trigger_event &&
                             event >= options->first_trigger_event &&
                             event < options->past_trigger_events;
    if (group->records.count >= room) {
        ++*vec_slot(&findings->dropped, event);
        group->dropped_unreported++;
        return;
    }
    if (group->dropped_unreported)
        report_dropped(group, record);
    if (options->lists_processes &&
        (!findings->processes.count || vec_last(&findings->processes) != record->sample.pid))
        vec_push(&findings->processes, record->sample.pid);
    if (record->sample.stack_space)
        take_sample_with_stack(group, record);
    else
        pack_bytes(&group->records, record->header, record->header->size);
}

/* The kernel does not count what it overwrites, so that is worked out from its size. */
static void count_overwritten(struct ring_group *group, struct ring *ring)
{
    const uint64_t *unread = ring->unread.items;
    size_t count = ring->unread.count;
    if (group->options->counts_overwritten && count > 1)
        group->dropped_unreported +=
            ring->overwritten * (count - 1) / (unread[count - 1] - unread[0]);
    ring->overwritten = 0;
}

static void take_record(struct ring_group *group, const struct perf_event_header *header,
                        size_t room)
{
    struct record record;
    if (header->type == PERF_RECORD_SAMPLE && record_decode(group->options->live, header, &record))
        take_sample(group, &record, room);
    else
        pack_bytes(&group->records, header, header->size);
}

static void visit(struct ring_group *group, enum ring_kind kind, size_t room)
{
    group->visits++;
    for (size_t i = 0; i < group->cpu_count; i++) {
        struct ring *ring = &group->cpus[i].of[kind];
        if (!ring->control)
            continue;
        ring_begin(ring);
        count_overwritten(group, ring);
        for (const struct perf_event_header *header; (header = ring_next(ring));)
            take_record(group, header, room);
        ring_done(ring);
    }
}

static void take_from_standby(void *context, const struct perf_event_header *header)
{
    struct ring_group *group = context;
    take_record(group, header, group->room);
}

static void visit_forward(struct ring_group *group)
{
    group->visited_at = monotonic_ns();
    if (group->standby) {
        group->visits++;
        standby_read(group->standby, take_from_standby, group);
    } else {
        visit(group, RING_SAMPLES, group->room);
    }
}

static void *run(void *context)
{
    struct ring_group *group = context;
    struct error same_as_for_the_first_thread;
    pthread_setname_np(pthread_self(), "uncork-drain");
    take_priority(group->options->realtime_priority, &same_as_for_the_first_thread);
    while (poll(group->watched.items, group->watched.count, -1) >= 0 || errno == EINTR) {
        if (vec_last(&group->watched).revents)
            break;
        vec_for_each (watched, &group->watched)
            if (watched->revents & ~POLLIN)
                watched->fd = -1;
        pthread_mutex_lock(&group->lock);
        visit_forward(group);
        pthread_mutex_unlock(&group->lock);
    }
    return NULL;
}

bool ring_group_start(struct ring_group *group)
{
    for (size_t i = 0; i < group->cpu_count; i++)
        if (group->cpus[i].of[RING_SAMPLES].control)
            vec_push(&group->watched, (struct pollfd){group->cpus[i].of[RING_SAMPLES].fd, POLLIN});
    group->stop = eventfd(0, EFD_CLOEXEC);
    vec_push(&group->watched, (struct pollfd){group->stop, POLLIN});
    if (group->stop >= 0)
        errno = pthread_create(&group->thread, NULL, run, group);
    group->has_thread = !errno;
    if (!group->has_thread)
        close_fd(&group->stop);
    return group->has_thread;
}

void ring_group_add_standby(struct ring_group *group, bool is_realtime, uint64_t patience,
                            uint64_t interval)
{
    pthread_mutex_lock(&group->lock);
    group->standby = standby_start(
        &(struct standby_options){.live = group->options->live,
                                  .cpus = group->cpus,
                                  .cpu_count = group->cpu_count,
                                  .keeps_stack_space = group->options->keeps_stack_space,
                                  .is_realtime = is_realtime,
                                  .patience = patience,
                                  .interval = interval});
    pthread_mutex_unlock(&group->lock);
}

static void move_findings(struct ring_group_findings *from, struct ring_group_findings *to)
{
    vec_append(&to->processes, from->processes.items, from->processes.count);
    for (size_t i = 0; i < from->dropped.count; i++)
        *vec_slot(&to->dropped, i) += from->dropped.items[i];
    to->met_trigger |= from->met_trigger;
    from->processes.count = from->dropped.count = 0;
    from->met_trigger = false;
    if (from->last_full_copy.tid)
        to->last_full_copy = from->last_full_copy;
    from->last_full_copy.tid = 0;
}

static void swap_records(byte_vec *one, byte_vec *other)
{
    byte_vec kept = *one;
    *one = *other;
    *other = kept;
}

void ring_group_collect(struct ring_group *group, uint64_t since, size_t room, byte_vec *out,
                        struct ring_group_findings *findings)
{
    pthread_mutex_lock(&group->lock);
    group->room = room;
    if (group->visited_at <= since)
        visit_forward(group);
    if (out->count)
        vec_append(out, group->records.items, group->records.count);
    else
        swap_records(out, &group->records);
    group->records.count = 0;
    move_findings(&group->findings, findings);
    pthread_mutex_unlock(&group->lock);
}

void ring_group_visit_overwritten(struct ring_group *group)
{
    pthread_mutex_lock(&group->lock);
    visit(group, RING_OVERWRITTEN, SIZE_MAX);
    pthread_mutex_unlock(&group->lock);
}

void ring_group_free(struct ring_group *group)
{
    if (group->has_thread) {
        eventfd_write(group->stop, 1);
        pthread_join(group->thread, NULL);
        close_fd(&group->stop);
    }
    standby_free(group->standby);
    vec_free(&group->watched);
    vec_free(&group->records);
    ring_group_findings_free(&group->findings);
    map_free(&group->stack_ends);
}

void ring_group_findings_free(struct ring_group_findings *findings)
{
    vec_free(&findings->processes);
    vec_free(&findings->dropped);
}
