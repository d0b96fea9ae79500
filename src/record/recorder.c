#include "record/recorder.h"

#include "base/shortage.h"
#include "base/text.h"
#include "perfdata/extension.h"
#include "record/drain/final_counts.h"
#include "record/following.h"
#include "record/set_up.h"

#include <inttypes.h>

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
    recorder_drain_all(recorder);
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
    if (!recorder_set_up(recorder, error) || !measurement_start(&recorder->measurement, error))
        return false;
    pipeline_wake(recorder->pipeline);
    if (recorder->sink->start && !recorder->sink->start(recorder->sink, error))
        return false;
    struct error later;
    bool followed = recorder_follow(recorder, error);
    return finish(recorder, followed ? error : &later) && followed;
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
        recorder_take_down(&recorder);
        file_sink_conclude(&recorder.file, &(struct error){0});
        warning_log_free(&recorder.warnings);
        return measuring.workload.command[0] ? STATUS_OWN_FAILURE : EXIT_FAILURE;
    }
    recorder.summary.destination = sink->name;
    recorder.stored.is_pipe = sink->is_pipe;

    bool ok =
        measurement_open(&recorder.measurement, &measuring, error) && record(&recorder, error);
    recorder_take_down(&recorder);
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
