#include "record/set_up.h"

#include "base/workers.h"
#include "measure/describe.h"
#include "record/drain/priority.h"
#include "record/drain/ring_plan.h"
#include "record/preamble.h"

/* At the default rate, either keeps its thread busy for about a tenth of the time. */
#define CPUS_IN_RING_GROUP 16
#define CPUS_FOR_UNWINDER 32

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

bool recorder_set_up(struct recorder *recorder, struct error *error)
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

void recorder_take_down(struct recorder *recorder)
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
