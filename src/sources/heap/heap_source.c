#include "sources/heap/heap_source.h"

#include "base/clock.h"
#include "host/namespaces.h"
#include "perfdata/heap_log.h"

#include <inttypes.h>
#include <unistd.h>

#define FIRST_INTERVAL KIB
/* So that a command of many short processes is not sampled finely for ever. */
#define SAMPLES_FOR_DOUBLING 8192
#define LARGEST_FIRST_INTERVAL (256 * KIB)
#define BACKLOG_LIMIT (8 * MIB)
/* It may be reading a large binary's unwind tables. */
#define PATIENCE_WITH_PIPELINE (3 * NS_PER_S)

/* Resident memory is read often at first, for short runs, and then takes a thousandth of the time.
 */
#define LONGEST_LOOK_INTERVAL (100 * NS_PER_MS)
#define LOOKS_IN_RUN 25
#define LOOK_INTERVAL_FOR_EACH (10 * NS_PER_MS)

bool heap_source_open(struct heap_source *source, const struct sampling_options *sampling,
                      struct measurement_options *measuring, struct error *error)
{
    if (!sampling->heap.is_on)
        return true;
    if (!HEAP_REGISTER_MASK)
        return fail(error, "--heap needs unwinding, which uncork cannot do on this processor");
    if (measurement_target_kind(measuring) != TARGET_COMMAND) {
        error_set(error, 0,
                  "--heap is loaded into a program as it starts, so it does not go with -p, -t, "
                  "-u, -a, -C, -G or --wait-on");
        error_add_remedy(error, "start the program with 'uncork record --heap -- COMMAND'");
        return false;
    }
    if (!heap_channel_open(&source->channel,
                           sampling->has_clock ? sampling->clock : CLOCK_MONOTONIC, error) ||
        !preload_open(&source->preload, measuring->workload.command[0], source->channel.fd, error))
        return false;
    struct heap_shared *shared = source->channel.shared;
    shared->first_interval = sampling->heap.interval ?: FIRST_INTERVAL;
    shared->is_interval_fixed = sampling->heap.interval;
    shared->state = measuring->control->schedule.starts_paused ? HEAP_PAUSED : HEAP_SAMPLING;
    measuring->workload.more_variables = source->preload.variables;
    return true;
}

void heap_source_start(struct heap_source *source, const struct metadata *live,
                       struct frame_reader frames)
{
    source->responders.reader = frames;
    vec_for_each (event, &live->events)
        if (source->channel.shared && event_is_dummy(*event) &&
            text_equal((*event)->name, HEAP_EVENT_NAME))
            source->event = *event;
    source->started_at = monotonic_ns();
}

void heap_source_note_switch(struct heap_source *source, const struct event_list *events)
{
    if (source->event)
        source->channel.shared->state =
            events->all.items[source->event->index].enabled ? HEAP_SAMPLING : HEAP_PAUSED;
}

struct wrapping {
    struct heap_source *source;
    byte_vec *out;
};

static void wrap_entry(void *context, const struct heap_entry *entry, struct bytes whole)
{
    const struct wrapping *wrapping = context;
    struct heap_source *source = wrapping->source;
    for (size_t at = 0; at < whole.size; at += HEAP_PART_SIZE)
        sample_encode(&source->event->attr,
                      &(struct sample){.misc = PERF_RECORD_MISC_USER,
                                       .pid = entry->pid,
                                       .tid = entry->tid,
                                       .time = entry->time,
                                       .id = source->event->ids.items[0],
                                       .address = at,
                                       .period = whole.size,
                                       .raw = {.data = whole.data + at,
                                               .size = MIN(whole.size - at, HEAP_PART_SIZE)}},
                      wrapping->out);
    responders_meet(&source->responders, &source->channel, entry->pid);
    source->samples += entry->kind == HEAP_ENTRY_ALLOCATE;
    map_put_number(&source->pids, (uint32_t)entry->pid, true);
}

/* 0 for a process that has ended. */
static uint64_t resident_size(pid_t pid)
{
    char *line = host_read_line(&(struct host){0}, "/proc/%d/statm", pid);
    uint64_t pages = line ? strtoull(strchrnul(line, ' '), NULL, 10) : 0;
    free(line);
    return pages * (uint64_t)getpagesize();
}

static void look_at_resident(struct heap_source *source, uint64_t now, byte_vec *out)
{
    uint64_t sum = 0;
    u32_vec ended = {0};
    map_for_each (entry, &source->pids) {
        uint64_t size = resident_size((pid_t)entry->key);
        sum += size;
        if (!size)
            vec_push(&ended, (uint32_t)entry->key);
    }
    vec_for_each (pid, &ended)
        map_remove(&source->pids, *pid);
    vec_free(&ended);

    if (sum && sum != source->resident)
        heap_log_pack((struct heap_step){.kind = HEAP_RESIDENT,
                                         .time = record_clock_ns(source->channel.clock),
                                         .bytes = sum},
                      out);
    source->resident = sum;
    uint64_t interval = MIN((now - source->started_at) / LOOKS_IN_RUN, LONGEST_LOOK_INTERVAL);
    source->next_look_at = now + MAX(interval, source->pids.count / 2 * LOOK_INTERVAL_FOR_EACH);
}

void heap_source_drain(struct heap_source *source, size_t room, uint64_t progress, byte_vec *out)
{
    struct heap_shared *shared = source->channel.shared;
    if (!source->event)
        return;
    source->most_room = MAX(source->most_room, room);
    heap_channel_drain(&source->channel, wrap_entry,
                       &(struct wrapping){.source = source, .out = out});
    bool keeps_up = source->most_room - room < BACKLOG_LIMIT;
    if (keeps_up)
        heap_channel_make_room(&source->channel);
    uint64_t now = monotonic_ns();
    if (keeps_up || progress != source->progress)
        source->progressed_at = now;
    shared->heartbeat += now - source->progressed_at < PATIENCE_WITH_PIPELINE;
    source->progress = progress;
    if (source->samples >= SAMPLES_FOR_DOUBLING && !shared->is_interval_fixed) {
        source->samples = 0;
        shared->first_interval = MIN(2 * shared->first_interval, LARGEST_FIRST_INTERVAL);
    }
    if (now >= source->next_look_at)
        look_at_resident(source, now, out);
}

void heap_source_note_losses(struct heap_source *source, const struct notes *notes, byte_vec *out)
{
    struct heap_shared *shared = source->channel.shared;
    if (!source->event)
        return;
    uint64_t allocations = atomic_exchange(&shared->lost_allocations, 0);
    uint64_t frees = atomic_exchange(&shared->lost_frees, 0);
    if (allocations) {
        uint64_t id = source->event->ids.items[0];
        sideband_encode(&source->event->attr, PERF_RECORD_LOST,
                        &(union sideband){.lost = {.id = id, .count = allocations}},
                        &(struct sample){.id = id}, out);
        note(
            notes,
            "warning: allocations were missed while uncork was stalled, so the heap shows too small");
    }
    if (frees)
        note(notes,
             "warning: %" PRIu64 " frees were lost while uncork was stalled, so some blocks show "
             "as held that are not",
             frees);
    if (source->channel.damaged_entries)
        note(notes, "warning: the program has overwritten the rings of --heap, so some allocations "
                    "and frees are missing");
    source->channel.damaged_entries = 0;
}

void heap_source_stop(struct heap_source *source)
{
    if (source->channel.shared)
        source->channel.shared->state = HEAP_CLOSED;
    responders_stop(&source->responders);
}

void heap_source_close(struct heap_source *source)
{
    heap_channel_close(&source->channel);
    preload_close(&source->preload);
    map_free(&source->pids);
}
