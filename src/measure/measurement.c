#include "measure/measurement.h"

#include "base/clock.h"
#include "base/io.h"
#include "probes/hold.h"

#include <unistd.h>

static bool open_channels(struct measurement *measurement, struct error *error)
{
    const struct control_options *control = measurement->options.control;
    if (control->byte_ack_fd.given && !control->byte_fd.given)
        return fail(error, "--ctl-fd-ack needs --ctl-fd");
    if (control->channel && !channel_open_text(&measurement->channels[measurement->channel_count++],
                                               control->channel, error))
        return false;
    return !control->byte_fd.given ||
           channel_open_bytes(&measurement->channels[measurement->channel_count++],
                              control->byte_fd.fd,
                              control->byte_ack_fd.given ? control->byte_ack_fd.fd : -1, error);
}

static bool release_command(struct measurement *measurement, struct error *error)
{
    if (!measurement->workload.pid || measurement->workload.cork < 0)
        return true;
    measurement->exec_failed = !workload_release(&measurement->workload, error);
    return !measurement->exec_failed;
}

static bool attach_to_client(struct measurement *measurement, pid_t pid)
{
    struct target_options client = {.pids = {.items = &pid, .count = 1},
                                    .descendants = measurement->options.target->descendants};
    struct error error;
    if (target_open(&measurement->target, &client, TARGET_PROCESSES, 0, &measurement->descriptors,
                    &error))
        return true;
    note(measurement->options.open.notes, "dropped a client: %s", error.message);
    descriptors_close(&measurement->descriptors);
    target_close(&measurement->target);
    return false;
}

static bool wait_for_client(struct measurement *measurement, struct error *error)
{
    const struct measurement_options *options = &measurement->options;
    if (target_kind_of(options->target, true) != TARGET_COMMAND)
        return fail(error,
                    "--wait-on measures its client, so it excludes -p, -t, -u, -a, -C and -G");

    /* Events that cannot be opened should say so now, not when the client has come. */
    bool possible = descriptors_open_thread(&measurement->descriptors, getpid(), error) &&
                    descriptors_open_cpus(&measurement->descriptors, &(cpu_set){0}, error);
    descriptors_close(&measurement->descriptors);
    measurement->has_rendezvous = possible;
    if (!possible ||
        !rendezvous_open(&measurement->rendezvous, options->control->wait_on, options->open.host,
                         options->open.notes, error) ||
        !release_command(measurement, error))
        return false;

    while (!measurement->ending) {
        pid_t pid = rendezvous_await(&measurement->rendezvous, measurement->signals);
        if (!pid)
            signals_take(measurement);
        else if (attach_to_client(measurement, pid))
            return true;
    }
    return fail(error, "%s before a client came to %s; nothing was measured",
                measurement->ending == ENDING_COMMAND ? "the command ended" : "interrupted",
                options->control->wait_on);
}

bool measurement_open(struct measurement *measurement, const struct measurement_options *options,
                      struct error *error)
{
    enum target_kind kind = measurement_target_kind(options);
    *measurement = (struct measurement){
        .options = *options,
        .descriptors = {.events = options->events, .options = options->open},
        .signals = -1,
    };
    measurement->descriptors.options.on_exec = kind == TARGET_COMMAND;
    measurement->descriptors.options.paused = options->control->schedule.starts_paused;

    if (!open_channels(measurement, error) ||
        !signals_catch(measurement, measurement_has_command(options), error) ||
        !target_prepare_events(options->target, kind, options->events, options->open.host, error))
        return false;
    struct workload_options workload = options->workload;
    workload.variable =
        marks_open(&measurement->marks, &options->regions, measurement_has_command(options),
                   options->control->schedule.starts_paused, options->open.notes);
    if (measurement_has_command(options) &&
        !workload_cork(&measurement->workload, &workload, error))
        return false;
    if (options->control->wait_on)
        return wait_for_client(measurement, error);
    return target_open(&measurement->target, options->target, kind, measurement->workload.pid,
                       &measurement->descriptors, error);
}

void measurement_update_clock(struct measurement *measurement)
{
    const struct event_list *events = measurement->options.events;
    bool measuring = !events->all.count && measurement->resumed;
    vec_for_each (event, &events->all)
        measuring |= event->enabled && !event->always_on;
    uint64_t now = monotonic_ns();
    if (measurement->measuring_since)
        measurement->measured_ns += now - measurement->measuring_since;
    measurement->measuring_since = measuring ? now : 0;
}

uint64_t measurement_measured_ns(const struct measurement *measurement)
{
    uint64_t since = measurement->measuring_since;
    return measurement->measured_ns + (since ? monotonic_ns() - since : 0);
}

/* Sees that no call is missed: a command is held at its start until the probes are in place. */
static bool watch_functions(struct measurement *measurement, struct error *error)
{
    const struct target *target = &measurement->target;
    const struct open_options *open = &measurement->options.open;
    if (target->kind == TARGET_PROCESSES && target->named_count == 1)
        return marks_watch_functions(&measurement->marks, target->pids.items[0], false, open->host,
                                     open->notes, error);
    if (target->kind != TARGET_COMMAND)
        return fail(error, "--region-fn needs a command to start, or one process with -p");
    return hold_prepare(measurement->workload.pid, error) && release_command(measurement, error) &&
           marks_watch_functions(&measurement->marks, measurement->workload.pid, true, open->host,
                                 open->notes, error);
}

bool measurement_start(struct measurement *measurement, struct error *error)
{
    marks_choose_counters(&measurement->marks, measurement->options.events,
                          measurement->options.open.host, measurement->options.open.notes);
    if (measurement->options.regions.functions.count && !watch_functions(measurement, error))
        return false;
    if (!descriptors_start(&measurement->descriptors, error))
        return false;
    measurement->resumed = !measurement->descriptors.options.paused;
    measurement->started_at = monotonic_ns();
    measurement_update_clock(measurement);
    if (measurement->has_rendezvous)
        rendezvous_reply(&measurement->rendezvous);
    return release_command(measurement, error);
}

void measurement_finish(struct measurement *measurement)
{
    struct workload *workload = &measurement->workload;
    if (measurement->has_rendezvous)
        rendezvous_close(&measurement->rendezvous);
    workload_abandon(workload);
    if (workload->pid && !workload->ended)
        signals_end_command(measurement);
}

static int exit_status(const struct measurement *measurement, bool succeeded)
{
    const struct workload *workload = &measurement->workload;
    if (!measurement_has_command(&measurement->options))
        return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
    if (!succeeded && !measurement->exec_failed)
        return STATUS_OWN_FAILURE;
    /* Dying of uncork's own SIGTERM is no crash; what counts is why uncork sent it. */
    if (measurement->command_was_ended && workload->killed_by == SIGTERM)
        return measurement->signal ? STATUS_SIGNAL_BASE + measurement->signal : EXIT_SUCCESS;
    return workload->status;
}

int measurement_close(struct measurement *measurement, bool succeeded)
{
    descriptors_close(&measurement->descriptors);
    target_close(&measurement->target);
    while (measurement->channel_count)
        channel_close(&measurement->channels[--measurement->channel_count]);
    marks_close(&measurement->marks);
    measurement_finish(measurement);
    close_fd(&measurement->signals);
    return exit_status(measurement, succeeded);
}
