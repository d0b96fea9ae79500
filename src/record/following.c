#include "record/following.h"

#include "base/clock.h"
#include "measure/loop.h"

#define HELD_BACK_LIMIT (32 * MIB)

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

void recorder_drain_all(struct recorder *recorder)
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
    recorder_drain_all(recorder);
    pipeline_add_rotation(recorder->pipeline, &rotation);
    recorder->rotations++;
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

bool recorder_follow(struct recorder *recorder, struct error *error)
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
