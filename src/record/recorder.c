#include "record/recorder.h"

#include "base/clock.h"
#include "base/shortage.h"
#include "base/text.h"
#include "base/workers.h"
#include "measure/describe.h"
#include "measure/loop.h"
#include "perfdata/extension.h"
#include "record/drain/drainer.h"
#include "record/drain/final_counts.h"
#include "record/drain/priority.h"
#include "record/drain/ring_plan.h"
#include "record/off_cpu.h"
#include "record/preamble.h"
#include "record/process/command_lines.h"
#include "record/warning_log.h"
#include "sources/cputime/cputime.h"
#include "sources/heap/heap_source.h"

#include <inttypes.h>

#define HELD_BACK_LIMIT (32 * MIB)
/* At the default rate, either keeps its thread busy for about a tenth of the time. */
#define CPUS_IN_RING_GROUP 16
#define CPUS_FOR_UNWINDER 32

struct recorder {
    const struct recorder_options *options;
    struct event_list *events;
    struct measurement measurement;
    struct metadata live, stored;
    struct file_sink file;
    struct sink *sink;
    struct triggers triggers;
    uint64_t rotations;
    bool has_overwrite_rings, has_stopped;
    struct mapped_files held;
    struct drainer drainer;
    struct off_cpu off_cpu;
    struct cputime cputime;
    struct command_lines command_lines;
    struct heap_source heap;
    struct heap_tracker heap_tracker;
    struct same_cpu *same_cpu;
    struct outer_stacks *outer_stacks;
    struct interpreters *interpreters;
    struct pipeline *pipeline;
    fd_vec watched;
    uint64_t drain_interval;
    byte_vec round;
    struct warning_log warnings;
    struct recording_summary summary;
};

static void drain(struct recorder *recorder)
{
    size_t size_before = recorder->round.count;
    uint64_t began_at = monotonic_ns();
    drainer_drain(&recorder->drainer, pipeline_room(recorder->pipeline), &recorder->round);
    command_lines_follow(&recorder->command_lines, &recorder->round, size_before);
    if (recorder->interpreters)
        interpreters_tend(recorder->interpreters, &recorder->round);
    outer_stacks_suspect(recorder->outer_stacks, recorder->drainer.findings.last_full_copy);
    blocked_sampler_follow(&recorder->off_cpu.sampler, &recorder->round, size_before);
    cputime_follow(&recorder->cputime, &recorder->round, size_before);
    bool has_news = recorder->round.count > size_before;
    vec_for_each (part, &recorder->drainer.parts) {
        has_news |= part->count > 0;
        blocked_sampler_follow(&recorder->off_cpu.sampler, part, 0);
        cputime_follow(&recorder->cputime, part, 0);
        pipeline_add_part(recorder->pipeline, part);
    }
    off_cpu_tend(&recorder->off_cpu, &recorder->round);
    cputime_update(&recorder->cputime, began_at, &recorder->round);
    heap_source_drain(&recorder->heap, pipeline_room(recorder->pipeline),
                      recorder->heap_tracker.parts_taken, &recorder->round);
    warning_log_take(&recorder->warnings, &recorder->round);
    recorder->summary.wake_ups += has_news;
    /* What an overwrite ring holds can be of any age, and must be ordered with all the rest. */
    if (!recorder->has_overwrite_rings || recorder->round.count > HELD_BACK_LIMIT)
        pipeline_add_round(recorder->pipeline, &recorder->round);
}

static void settle_cputime(struct recorder *recorder)
{
    cputime_ask_to_settle(&recorder->cputime);
    while (recorder->cputime.must_settle)
        drain(recorder);
}

static void drain_all(struct recorder *recorder)
{
    settle_cputime(recorder);
    drainer_take_all_next(&recorder->drainer);
    heap_source_note_losses(&recorder->heap, &recorder->warnings.notes, &recorder->round);
    drain(recorder);
    pipeline_add_round(recorder->pipeline, &recorder->round);
}

static void rotate_if_due(struct recorder *recorder, bool at_once)
{
    struct rotation rotation;
    if (recorder->drainer.findings.met_trigger)
        triggers_fire(&recorder->triggers, "an event of --switch-output-event");
    recorder->drainer.findings.met_trigger = false;
    if (!triggers_take(&recorder->triggers, at_once, &rotation))
        return;
    blocked_sampler_split_waits(&recorder->off_cpu.sampler, &recorder->round);
    drain_all(recorder);
    pipeline_add_rotation(recorder->pipeline, &rotation);
    recorder->rotations++;
}

static size_t threads_for(const struct recorder *recorder, size_t cpus_each)
{
    return worker_count(ALIGN_UP(recorder->drainer.rings.by_cpu.count, cpus_each) / cpus_each);
}

static bool set_up_drainer(struct recorder *recorder, struct error *error)
{
    const struct recorder_options *options = recorder->options;
    const struct descriptors *set = &recorder->measurement.descriptors;
    struct drainer *drainer = &recorder->drainer;
    *drainer = drainer_of(
        (struct ring_group_options){.live = &recorder->live,
                                    .lists_processes =
                                        recorder->measurement.target.kind != TARGET_COMMAND,
                                    .keeps_stack_space = options->sampling.keeps_stack_bytes,
                                    .counts_overwritten = options->counts_overwritten,
                                    .first_trigger_event = options->first_trigger_event,
                                    .past_trigger_events = options->past_trigger_events,
                                    .realtime_priority = options->realtime_priority},
        &recorder->held);
    vec_for_each (event, &recorder->events->all)
        recorder->has_overwrite_rings |= event->attr.write_backward;
    raise_lock_limit();
    size_t spare = options->measurement.regions.functions.count ? PROBE_RING_RESERVE : 0;
    if (!rings_map(&drainer->rings, set, options->ring_size, spare, error))
        return false;

    size_t groups = options->drain_threads ?: threads_for(recorder, CPUS_IN_RING_GROUP);
    drainer_divide(drainer, recorder->has_overwrite_rings ? 1 : groups);
    recorder->drain_interval = drainer_plan_wake_ups(drainer, &recorder->watched);
    return true;
}

static bool set_up_off_cpu(struct recorder *recorder, struct error *error)
{
    if (!off_cpu_open(&recorder->off_cpu,
                      &(struct off_cpu_options){.descriptors = &recorder->measurement.descriptors,
                                                .live = &recorder->live,
                                                .same_cpu = recorder->same_cpu,
                                                .interpreters = recorder->interpreters},
                      error))
        return false;
    if (recorder->off_cpu.recording.event)
        vec_push(&recorder->watched, recorder->off_cpu.sampler.timer.fd);
    return true;
}

static void follow_interpreters(void *interpreters, const struct record *record)
{
    interpreters_follow(interpreters, record);
}

static void set_up_same_cpu(struct recorder *recorder)
{
    const struct descriptors *set = &recorder->measurement.descriptors;
    recorder->same_cpu = same_cpu_new(
        &(struct same_cpu_recording){.descriptors = set,
                                     .live = &recorder->live,
                                     .rings = &recorder->drainer.rings,
                                     .only_counts_threads = !recorder->options->sampling.switches,
                                     .realtime_priority = recorder->options->realtime_priority});
    recorder->outer_stacks = outer_stacks_new(recorder->same_cpu, set);
    recorder->interpreters =
        interpreters_new(&(struct interpreters_options){.same_cpu = recorder->same_cpu,
                                                        .descriptors = set,
                                                        .held = &recorder->held,
                                                        .notes = &recorder->warnings.notes});
    if (!recorder->interpreters)
        return;
    recorder->drainer.on_task_record = follow_interpreters;
    recorder->drainer.context = recorder->interpreters;
    vec_push(&recorder->watched, interpreters_descriptor(recorder->interpreters));
}

static bool has_interpreter(void *interpreters, pid_t pid)
{
    return interpreters_run_in(interpreters, pid);
}

static void read_interpreter(void *interpreters, const struct sample *sample)
{
    interpreters_look(interpreters, sample, 0);
}

static void set_up_heap(struct recorder *recorder)
{
    recorder->held.own_path = SHIM_PATH;
    recorder->held.own_file = recorder->heap.preload.shim;
    heap_source_start(&recorder->heap, &recorder->live,
                      (struct frame_reader){.has_interpreter = has_interpreter,
                                            .read = read_interpreter,
                                            .context = recorder->interpreters});
}

static bool prepare(struct recorder *recorder, struct error *error)
{
    const struct recorder_options *options = recorder->options;
    const struct measurement *measurement = &recorder->measurement;
    const struct host *host = measurement->options.open.host;
    bool describes_late = recorder->sink->takes_late_features;
    if (!describes_late)
        describe_hardware(&recorder->stored, host);
    describe_events(&recorder->live, &measurement->descriptors, NULL);
    if (!set_up_drainer(recorder, error) ||
        !preamble_describe_recording(&recorder->stored, &measurement->descriptors,
                                     &options->sampling, options->command_line, &recorder->drainer,
                                     &recorder->round, error) ||
        (recorder->sink->open && !recorder->sink->open(recorder->sink, &recorder->stored, error)))
        return false;
    if (!options->sampling.keeps_stack_bytes)
        set_up_same_cpu(recorder);
    if (!set_up_off_cpu(recorder, error))
        return false;
    if (options->sampling.heap.is_on)
        set_up_heap(recorder);
    recorder->pipeline = pipeline_start(
        &(struct pipeline_options){
            .live = &recorder->live,
            .stored = &recorder->stored,
            .sampling = &options->sampling,
            .sink = recorder->sink,
            .held = &recorder->held,
            .embeds_names = options->embeds_names,
            .keeps_ended_threads = recorder->has_overwrite_rings && !options->counts_overwritten,
            .waits = recorder->off_cpu.recording,
            .estimates_waits = blocked_sampler_gives_stacks(&recorder->off_cpu.sampler),
            .size_limit = options->size_limit,
            .unwinding_threads = threads_for(recorder, CPUS_FOR_UNWINDER),
            .host = describes_late ? host : NULL,
            .heap = options->sampling.heap.is_on ? &recorder->heap_tracker : NULL,
            .same_cpu = recorder->same_cpu,
            .interpreters = recorder->interpreters,
            .outer_stacks = recorder->outer_stacks},
        error);
    if (!recorder->pipeline || !take_priority(options->realtime_priority, error) ||
        !drainer_start(&recorder->drainer, error))
        return false;
    preamble_describe_target(measurement, &recorder->drainer, &recorder->round);
    if (interpreters_were_met(recorder->interpreters))
        interpreters_tend(recorder->interpreters, &recorder->round);
    cputime_start(&recorder->cputime, measurement, &recorder->live,
                  options->sampling.keeps_stack_bytes);
    cputime_follow(&recorder->cputime, &recorder->round, 0);
    enum target_kind kind = measurement->target.kind;
    if (!options->sampling.omits_command_lines)
        recorder->command_lines = (struct command_lines){.host = host, .live = &recorder->live};
    if (kind != TARGET_COMMAND) /* which until its exec has uncork's own */
        command_lines_follow(&recorder->command_lines, &recorder->round, 0);
    return true;
}

/* A full disk is no reason to end the program. A closed pipe is, as for any command. */
static enum loop_verdict stop_sampling(struct recorder *recorder, const struct error *failure)
{
    struct measurement *measurement = &recorder->measurement;
    if (recorder->sink->is_pipe || measurement->target.kind != TARGET_COMMAND)
        return LOOP_STOP;
    if (!recorder->has_stopped) {
        descriptors_stop(&measurement->descriptors);
        note(measurement->options.open.notes, "warning: %s runs on unrecorded: %s",
             measurement->workload.name, failure->message);
    }
    recorder->has_stopped = true;
    return LOOP_GO_ON;
}

static enum loop_verdict on_wake(void *context, struct error *error)
{
    struct recorder *recorder = context;
    const struct recorder_options *options = recorder->options;
    struct recording_summary *summary = &recorder->summary;
    drain(recorder);
    rotate_if_due(recorder, false);
    summary->progress = pipeline_progress(recorder->pipeline);
    if (options->on_progress && !options->on_progress(options->context, summary))
        return LOOP_STOP;
    if (summary->progress.failure)
        return stop_sampling(recorder, summary->progress.failure);
    return summary->progress.is_full ? LOOP_STOP : LOOP_GO_ON;
}

static enum loop_verdict on_switch(void *context, struct error *error)
{
    struct recorder *recorder = context;
    heap_source_note_switch(&recorder->heap, recorder->events);
    if (recorder->options->sampling.latency && !recorder->events->all.items->enabled &&
        !recorder->measurement.ending)
        synthesize_pause(&recorder->drainer.synthesizer, &recorder->round);
    /* The rings tell of the threads that were started during a pause. */
    if (recorder->off_cpu.recording.event)
        drain(recorder);
    blocked_sampler_note_switch(&recorder->off_cpu.sampler, &recorder->round);
    settle_cputime(recorder);
    return LOOP_GO_ON;
}

static enum loop_verdict on_alarm(void *context, struct error *error)
{
    cputime_turn_burst(&((struct recorder *)context)->cputime);
    return LOOP_GO_ON;
}

static enum loop_verdict on_snapshot_mark(void *context, struct error *error)
{
    triggers_fire(&((struct recorder *)context)->triggers, "the program called uncork_snapshot()");
    return LOOP_GO_ON;
}

/* The command is acknowledged once the file is there. Draining goes on meanwhile. */
static enum loop_verdict on_snapshot(void *context, struct error *error)
{
    struct recorder *recorder = context;
    if (triggers_just_rotated(&recorder->triggers))
        return LOOP_GO_ON;
    triggers_fire(&recorder->triggers, "the snapshot command");
    rotate_if_due(recorder, true);
    while (pipeline_progress(recorder->pipeline).rotations < recorder->rotations) {
        poll(NULL, 0, 1);
        drain(recorder);
    }
    recorder->triggers.last_rotation_at = monotonic_ns();
    return LOOP_GO_ON;
}

static bool has_busy_signals(void *context)
{
    return same_cpu_is_on(((struct recorder *)context)->same_cpu);
}

static bool follow(struct recorder *recorder, struct error *error)
{
    blocked_sampler_note_switch(&recorder->off_cpu.sampler, &recorder->round);
    settle_cputime(recorder);
    bool takes_requests = recorder->options->triggers.on_request;
    struct loop_options hooks = {
        .context = recorder,
        .fds = recorder->watched.items,
        .fd_count = recorder->watched.count,
        .on_readable = on_wake,
        .tick_ns = recorder->drain_interval,
        .on_tick = on_wake,
        .has_busy_signals = has_busy_signals,
        .alarm = &recorder->cputime.fine.alarm,
        .on_alarm = on_alarm,
        .on_switch = on_switch,
        .on_snapshot = takes_requests ? on_snapshot : NULL,
        .on_snapshot_mark = takes_requests ? on_snapshot_mark : NULL,
        .on_end = on_switch,
    };
    bool ok = loop_run(&recorder->measurement, &hooks, error);
    blocked_sampler_note_refusals(&recorder->off_cpu.sampler,
                                  recorder->options->measurement.open.notes);
    return ok;
}

static const char *describe_ending(const struct measurement *measurement)
{
    if (measurement->ending == ENDING_COMMAND)
        return measurement->workload.killed_by ? "the command was killed" : "the command has ended";
    return measurement->ending == ENDING_TARGET ? "the target has ended" : "recording has stopped";
}

static void warn_of_survivors(struct recorder *recorder)
{
    struct survivors survivors = cputime_survivors(&recorder->cputime);
    if (survivors.count == 1)
        note(
            &recorder->warnings.notes,
            "warning: the command has left %s running, and the recording lacks the rest of its time",
            survivors.name);
    else if (survivors.count)
        note(&recorder->warnings.notes,
             "warning: the command has left %zu processes running, such as %s, and the recording "
             "lacks the rest of their time",
             survivors.count, survivors.name);
}

static void warn_of_shortage(struct recorder *recorder)
{
    int shortage = shortage_take();
    if (shortage)
        note(&recorder->warnings.notes,
             "warning: names and callers may be missing, for a file could not be read: %s",
             strerror(shortage));
}

/* With it, a reader can tell for how long no thread ran. */
static void add_duration(struct recorder *recorder, uint64_t duration)
{
    if (recorder->cputime.event && recorder->summary.destination)
        extension_pack(&recorder->round, EXTENSION_DURATION,
                       (struct bytes){.data = (const uint8_t *)&duration, .size = sizeof duration});
}

static bool finish(struct recorder *recorder, struct error *error)
{
    const struct notes *notes = &recorder->warnings.notes;
    uint64_t duration = measurement_measured_ns(&recorder->measurement);
    struct rotation last;
    triggers_fire(&recorder->triggers, describe_ending(&recorder->measurement));
    triggers_take(&recorder->triggers, true, &last);
    last.is_last = true;
    recorder->summary.ending = recorder->measurement.ending;
    heap_source_stop(&recorder->heap);
    drain_all(recorder);
    enum target_kind kind = recorder->measurement.target.kind;
    if (kind == TARGET_COMMAND && recorder->measurement.ending == ENDING_COMMAND)
        warn_of_survivors(recorder);
    uint64_t lost_task_records =
        take_final_counts(&recorder->measurement.descriptors, &recorder->drainer, &recorder->round);
    if (lost_task_records)
        note(notes,
             "warning: %" PRIu64 " records about threads and maps were lost, so some samples lack "
             "names or callers. Drain sooner with -r 1.",
             lost_task_records);
    add_duration(recorder, duration);
    warn_of_shortage(recorder);
    warning_log_take(&recorder->warnings, &recorder->round);
    pipeline_add_round(recorder->pipeline, &recorder->round);
    struct pipeline *pipeline = recorder->pipeline;
    recorder->pipeline = NULL;
    bool ok = pipeline_finish(pipeline, &last, &recorder->summary.progress, error);
    heap_tracker_note(&recorder->heap_tracker, notes);
    interpreters_note(recorder->interpreters);
    outer_stacks_note(recorder->outer_stacks, recorder->summary.progress.tally.samples, notes);
    warn_of_shortage(recorder); /* while the last names were looked up */
    return ok;
}

static bool record(struct recorder *recorder, struct error *error)
{
    if (!prepare(recorder, error) || !measurement_start(&recorder->measurement, error))
        return false;
    pipeline_wake(recorder->pipeline);
    if (recorder->sink->start && !recorder->sink->start(recorder->sink, error))
        return false;
    struct error later;
    bool followed = follow(recorder, error);
    return finish(recorder, followed ? error : &later) && followed;
}

static void free_recorder(struct recorder *recorder)
{
    struct error ignored;
    heap_source_stop(&recorder->heap);
    if (recorder->pipeline)
        pipeline_finish(recorder->pipeline, NULL, &recorder->summary.progress, &ignored);
    if (recorder->sink->close)
        recorder->sink->close(recorder->sink);
    triggers_close(&recorder->triggers);
    same_cpu_free(recorder->same_cpu);
    interpreters_free(recorder->interpreters);
    outer_stacks_free(recorder->outer_stacks);
    drainer_free(&recorder->drainer);
    blocked_sampler_free(&recorder->off_cpu.sampler);
    cputime_free(&recorder->cputime);
    command_lines_free(&recorder->command_lines);
    heap_source_close(&recorder->heap);
    heap_tracker_free(&recorder->heap_tracker);
    metadata_free(&recorder->live);
    metadata_free(&recorder->stored);
    vec_free(&recorder->watched);
    vec_free(&recorder->round);
}

int record_measurement(const struct recorder_options *options, struct error *error)
{
    struct measurement_options measuring = options->measurement;
    struct recorder recorder = {.options = options,
                                .events = measuring.events,
                                .off_cpu = OFF_CPU_UNUSED,
                                .held = MAPPED_FILES_EMPTY,
                                .file = file_sink_of(options->file, measuring.open.notes),
                                .triggers.signals = -1,
                                .summary.events = measuring.events};
    struct sink *sink = recorder.sink = options->sink ?: &recorder.file.sink;
    warning_log_init(&recorder.warnings, measuring.open.notes);
    measuring.open.notes = &recorder.warnings.notes;
    measuring.open.sampling = true;
    measuring.regions.records = &recorder.round;
    measuring.regions.has_clock = options->sampling.has_clock;
    measuring.regions.clock = options->sampling.clock;
    measuring.workload.stdout_to_stderr = !options->sink && text_equal(options->file.path, "-");
    measuring.regions.on_call = options->triggers.regions.count ? triggers_check_call : NULL;
    measuring.regions.context = &recorder.triggers;
    *error->message = 0;
    if (!sampling_configure(measuring.events, &options->sampling,
                            measurement_target_kind(&measuring) == TARGET_CPUS, measuring.open.host,
                            measuring.open.notes, error) ||
        !heap_source_open(&recorder.heap, &options->sampling, &measuring, error) ||
        !triggers_open(&recorder.triggers, &options->triggers, options->sampling.clock, error) ||
        (sink->prepare && !sink->prepare(sink, error))) {
        free_recorder(&recorder);
        file_sink_conclude(&recorder.file, &(struct error){0});
        warning_log_free(&recorder.warnings);
        return measuring.workload.command[0] ? STATUS_OWN_FAILURE : EXIT_FAILURE;
    }
    recorder.summary.destination = sink->name;
    recorder.stored.is_pipe = sink->is_pipe;

    bool ok =
        measurement_open(&recorder.measurement, &measuring, error) && record(&recorder, error);
    free_recorder(&recorder);
    recorder.summary.earlier_samples = recorder.file.earlier_samples;
    measurement_finish(&recorder.measurement);
    ok = file_sink_conclude(&recorder.file, ok ? error : &(struct error){0}) && ok;
    mapped_files_free(&recorder.held);
    if (ok) {
        *error->message = 0;
        if (options->on_finish)
            options->on_finish(options->context, &recorder.summary);
    }
    int status = measurement_close(&recorder.measurement, ok);
    warning_log_free(&recorder.warnings);
    return status;
}
