#include "api/ledger.h"
#include "api/messages.h"
#include "events/parse.h"
#include "measure/describe.h"
#include "measure/sampling.h"
#include "perfdata/framer.h"
#include "record/drain/rings.h"
#include "stat/count_table.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

struct uncork_events {
    struct ledger ledger;
    struct host host;
    struct event_list list;
    /* Only its descriptors and its clock are used: a whole one would take over signals. */
    struct measurement measurement;
    struct output warnings;
    struct notes notes;

    struct count_table table;
    VEC(struct uncork_count) counts;

    struct metadata metadata;
    struct rings rings;
    size_t ring; /* the one being read; each CPU has one of each kind */
    bool is_in_pass;
    VEC(struct pollfd) watched;
    struct uncork_record record;
};

static bool copy_options(struct uncork_event_options *copy,
                         const struct uncork_event_options *given, struct error *error)
{
    *copy = (struct uncork_event_options){0};
    if (!given)
        return true;
    if (given->size < sizeof *copy)
        return fail(error, "set the options' size to sizeof(struct uncork_event_options)");
    *copy = *given;
    bool is_newer = copy->flags & ~(uint64_t)(UNCORK_THIS_THREAD | UNCORK_CALLCHAINS);
    for (size_t i = sizeof *copy; i < given->size; i++)
        is_newer |= ((const char *)given)[i] != 0;
    if (is_newer)
        return fail(error, "the options ask for something that takes a newer libuncork");
    return !copy->period || !copy->frequency || fail(error, "give either a period or a frequency");
}

static bool set_attrs(struct uncork_events *events, const struct uncork_event_options *options,
                      struct error *error)
{
    struct sampling_options sampling = {
        .frequency = options->frequency,
        .period = options->period,
        .stacks.method = options->flags & UNCORK_CALLCHAINS ? STACKS_FRAME_POINTERS : STACKS_NONE};
    enum target_kind kind = options->workload ? TARGET_COMMAND : TARGET_PROCESSES;
    if (!events->measurement.descriptors.options.sampling)
        counting_prepare(&events->list, kind);
    else if (!sampling_configure(&events->list, &sampling, false, &events->host, &events->notes,
                                 error))
        return false;
    return target_prepare_events(
        &(struct target_options){.no_inherit = options->flags & UNCORK_THIS_THREAD}, kind,
        &events->list, &events->host, error);
}

static bool open_descriptors(struct descriptors *set, const struct uncork_event_options *options,
                             struct error *error)
{
    pid_vec tids = {0};
    if (!options->workload && !(options->flags & UNCORK_THIS_THREAD))
        threads_of_process(set->options.host, getpid(), &tids);
    if (!tids.count)
        vec_push(&tids, options->workload ? uncork_workload_pid(options->workload) : gettid());
    bool ok = true;
    /* Another thread of the caller's may have ended meanwhile. */
    for (size_t i = 0; ok && i < tids.count; i++)
        ok = descriptors_open_thread(set, tids.items[i], error) ||
             (tids.count > 1 && error->code == ESRCH);
    vec_free(&tids);
    return ok && descriptors_open_cpus(set, &(cpu_set){0}, error);
}

static bool map_rings(struct uncork_events *events, struct error *error)
{
    const struct descriptors *set = &events->measurement.descriptors;
    describe_events(&events->metadata, set, NULL);
    vec_for_each (descriptor, &set->all)
        vec_push(&events->watched, (struct pollfd){descriptor->fd, POLLIN});
    return rings_map(&events->rings, set, 0, 0, error);
}

static bool open_events(struct uncork_events *events, const char *names,
                        const struct uncork_event_options *options, struct error *error)
{
    struct measurement *measurement = &events->measurement;
    bool samples = options->period || options->frequency;
    measurement->options.events = &events->list;
    measurement->descriptors = (struct descriptors){.events = &events->list,
                                                    .options = {.host = &events->host,
                                                                .notes = &events->notes,
                                                                .sampling = samples,
                                                                .on_exec = options->workload,
                                                                .paused = !options->workload}};
    if (!events_parse(&events->list, names, &events->host, error) ||
        !set_attrs(events, options, error) ||
        !open_descriptors(&measurement->descriptors, options, error) ||
        (samples && !map_rings(events, error)) ||
        !descriptors_start(&measurement->descriptors, error))
        return false;
    vec_for_each (event, &events->list.all)
        if (event->unsupported_because)
            note(&events->notes, "%s", event->unsupported_because->message);
    measurement_update_clock(measurement);
    return true;
}

struct opening {
    struct uncork_events *events;
    const char *names;
    const struct uncork_event_options *options;
};

static bool open_as_given(void *context, struct error *error)
{
    const struct opening *opening = context;
    struct uncork_event_options copy;
    return copy_options(&copy, opening->options, error) &&
           open_events(opening->events, opening->names, &copy, error);
}

struct uncork_events *uncork_events_open(const char *names,
                                         const struct uncork_event_options *options,
                                         struct uncork_error *error)
{
    struct uncork_events *events = malloc(sizeof *events);
    if (!events) {
        fail_for_memory(error);
        return NULL;
    }
    *events = (struct uncork_events){.warnings = output_to_memory(),
                                     .notes = {.say = keep_note, .context = &events->warnings},
                                     .table.events = &events->list};
    struct opening opening = {.events = events, .names = names, .options = options};
    if (ledger_run(&events->ledger, open_as_given, &opening, error))
        return events;
    uncork_events_close(events);
    return NULL;
}

static bool switch_events(struct uncork_events *events, bool on, struct error *error)
{
    bool ok = descriptors_switch(&events->measurement.descriptors, NULL, on, error);
    measurement_update_clock(&events->measurement);
    return ok;
}

static bool start(void *events, struct error *error)
{
    return switch_events(events, true, error);
}

static bool stop(void *events, struct error *error)
{
    return switch_events(events, false, error);
}

bool uncork_events_start(struct uncork_events *events, struct uncork_error *error)
{
    return ledger_run(&events->ledger, start, events, error);
}

bool uncork_events_stop(struct uncork_events *events, struct uncork_error *error)
{
    return ledger_run(&events->ledger, stop, events, error);
}

const char *uncork_events_warnings(struct uncork_events *events)
{
    return kept_notes(&events->warnings, events->ledger.has_failed);
}

static bool read_counts(void *context, struct error *error)
{
    struct uncork_events *events = context;
    struct counting counting = {.measurement = &events->measurement, .lost_times = true};
    struct counts counts = {0};
    bool ok =
        events->rings.by_cpu.count
            ? fail(error,
                   "these events are sampled: open them without a period or frequency to count")
            : counting_read(&counting, &counts, error);
    events->counts.count = 0;
    count_table_clear(&events->table);
    if (ok)
        count_table_add(&events->table, &counts);
    vec_for_each (entry, &events->table.rows) {
        const struct count_row *row = *entry;
        vec_push(&events->counts,
                 (struct uncork_count){row->name, row->event->unit, row->value.mean,
                                       row_is_counted(row), (uint64_t)row->enabled_ns.mean,
                                       (uint64_t)row->running_ns.mean});
    }
    vec_free(&counts.all);
    return ok;
}

bool uncork_events_read(struct uncork_events *events, struct uncork_error *error)
{
    return ledger_run(&events->ledger, read_counts, events, error);
}

const struct uncork_count *uncork_events_count(const struct uncork_events *events, size_t index)
{
    return !events->ledger.has_failed && index < events->counts.count ? &events->counts.items[index]
                                                                      : NULL;
}

/* Each ring gets a pass in turn, so that a busy one cannot starve the others. A CPU's tracker is
 * first. */
static const struct perf_event_header *next_header(struct uncork_events *events)
{
    size_t count = RING_KINDS * events->rings.by_cpu.count;
    for (size_t tried = 0; count && tried <= count; tried++) {
        struct cpu_rings *cpu = &events->rings.by_cpu.items[events->ring / RING_KINDS];
        struct ring *ring = &cpu->of[RING_TRACKER - events->ring % RING_KINDS];
        if (ring->control) {
            if (!events->is_in_pass)
                ring_begin(ring);
            const struct perf_event_header *header = ring_next(ring);
            events->is_in_pass = header;
            if (header)
                return header;
            ring_done(ring);
        }
        events->ring = (events->ring + 1) % count;
    }
    return NULL;
}

static bool take_record(void *context, struct error *error)
{
    struct uncork_events *events = context;
    const struct perf_event_header *header = next_header(events);
    struct record record;
    if (!header)
        return false;
    struct uncork_record *shown = &events->record;
    *shown = (struct uncork_record){.header = header, .type = header->type};
    if (!record_decode(&events->metadata, header, &record))
        return true;
    const struct sample *sample = &record.sample;
    *shown = (struct uncork_record){
        .header = header,
        .type = header->type,
        .pid = sample->pid,
        .tid = sample->tid,
        .time = sample->time,
        .lost = header->type == PERF_RECORD_LOST ? record.body.lost.count : 0};
    if (header->type == PERF_RECORD_SAMPLE) {
        shown->event = record.event->name;
        shown->ip = sample->ip;
        shown->period = sample->period;
        shown->chain = sample->chain.items;
        shown->chain_length = sample->chain.count;
    }
    return true;
}

const struct uncork_record *uncork_events_next(struct uncork_events *events)
{
    return ledger_run(&events->ledger, take_record, events, NULL) ? &events->record : NULL;
}

bool uncork_events_wait(struct uncork_events *events, int timeout_ms)
{
    if (events->ledger.has_failed)
        return false;
    if (events->watched.count)
        poll(events->watched.items, events->watched.count, timeout_ms);
    size_t kept = 0;
    vec_for_each (watched, &events->watched)
        if (!(watched->revents & ~POLLIN))
            events->watched.items[kept++] = *watched;
    events->watched.count = kept;
    return kept;
}

static bool close_events(void *context, struct error *error)
{
    struct uncork_events *events = context;
    rings_unmap(&events->rings);
    descriptors_close(&events->measurement.descriptors);
    metadata_free(&events->metadata);
    count_table_free(&events->table);
    event_list_free(&events->list);
    vec_free(&events->counts);
    vec_free(&events->watched);
    vec_free(&events->warnings.buffer);
    return true;
}

void uncork_events_close(struct uncork_events *events)
{
    if (events)
        ledger_close(&events->ledger, close_events, events);
    free(events);
}
