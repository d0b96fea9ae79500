#include "stat/runs.h"

#include "base/clock.h"
#include "measure/describe.h"
#include "measure/loop.h"
#include "stat/title.h"

#include <unistd.h>

/* Names are read now, while the threads are there. */
static void name_threads(struct count_table *table, const struct descriptors *set)
{
    struct thread_status status;
    vec_for_each (descriptor, &set->all)
        if (descriptor->tid > 0 &&
            !map_get(&table->thread_names, (uint64_t)descriptor->tid).pointer &&
            thread_read_status(set->options.host, descriptor->tid, &status))
            count_table_name_thread(table, descriptor->tid, status.name);
}

static bool read_counts(struct stat_runs *runs, struct error *error)
{
    if (!counting_read(&runs->counting, &runs->counts, error))
        return false;
    runs->options.hooks.on_read(runs->options.hooks.context);
    return true;
}

static bool store_counts(struct stat_runs *runs, struct error *error)
{
    return !runs->options.recording ||
           count_writer_add_round(&runs->file, &runs->totals, &runs->counts, error);
}

static bool report_interval(struct stat_runs *runs, struct error *error)
{
    count_table_show_interval(&runs->interval, &runs->counts, &runs->previous);
    return runs->options.hooks.on_interval(runs->options.hooks.context, error) &&
           store_counts(runs, error);
}

static bool has_all_intervals(const struct stat_runs *runs)
{
    return runs->intervals && runs->intervals == runs->options.schedule.interval_count;
}

static enum loop_verdict on_tick(void *context, struct error *error)
{
    struct stat_runs *runs = context;
    if (!read_counts(runs, error) || !report_interval(runs, error))
        return LOOP_FAILED;
    runs->intervals++;
    return has_all_intervals(runs) ? LOOP_STOP : LOOP_GO_ON;
}

static enum loop_verdict on_switch(void *context, struct error *error)
{
    counting_note_switch(&((struct stat_runs *)context)->counting);
    return LOOP_GO_ON;
}

static bool count_to_the_end(struct stat_runs *runs, struct error *error)
{
    const struct run_schedule *schedule = &runs->options.schedule;
    struct measurement *measurement = &runs->measurement;
    if (runs->options.table.aggregation == PER_THREAD || runs->options.recording) {
        name_threads(&runs->totals, &measurement->descriptors);
        name_threads(&runs->interval, &measurement->descriptors);
    }
    vec_free(&runs->previous.all);
    runs->previous = (struct counts){0};
    runs->intervals = 0;
    counting_begin(&runs->counting, measurement);

    struct loop_options loop = {
        .context = runs,
        .tick_ns = (uint64_t)schedule->interval_ms * NS_PER_MS,
        .on_tick = on_tick,
        .on_switch = on_switch,
        .time_limit_ns = (uint64_t)schedule->timeout_ms * NS_PER_MS,
    };
    if (!measurement_start(measurement, error) ||
        (runs->options.recording && !destination_commit(&runs->destination, error)) ||
        !loop_run(measurement, &loop, error))
        return false;
    if (has_all_intervals(runs))
        return true;
    if (!read_counts(runs, error))
        return false;
    if (schedule->interval_ms)
        return report_interval(runs, error);
    /* With a time limit, some runs might have that total and others not. */
    if (!schedule->timeout_ms)
        counting_recover_switches(&runs->counting, &runs->counts);
    return true;
}

static bool report_totals(struct stat_runs *runs, struct error *error)
{
    runs->has_unreported_runs = false;
    region_table_revert(&runs->regions);
    return runs->options.hooks.on_totals(runs->options.hooks.context, error);
}

static bool run_shell(const struct stat_runs *runs, const char *option, const char *script,
                      struct error *error)
{
    if (!script)
        return true;
    char *const command[] = {"/bin/sh", "-c", (char *)script, NULL};
    struct workload_options options = {.command = command,
                                       .inheritance =
                                           runs->options.measurement.workload.inheritance,
                                       .stdout_to_stderr = runs->destination.is_pipe};
    struct workload shell;
    if (!workload_cork(&shell, &options, error) || !workload_release(&shell, error))
        return false;
    workload_wait(&shell);
    return !shell.status ||
           fail(error, "the command of %s ended with status %d", option, shell.status);
}

static bool was_interrupted(const struct stat_runs *runs)
{
    return runs->measurement.ending == ENDING_SIGNAL ||
           runs->measurement.workload.killed_by == SIGINT;
}

static bool ends_repeats(const struct stat_runs *runs)
{
    return was_interrupted(runs) || runs->measurement.was_told_to_stop;
}

static void add_to_totals(struct stat_runs *runs)
{
    if (!runs->options.schedule.repeats)
        count_table_clear(&runs->totals);
    count_table_add(&runs->totals, &runs->counts);
    region_table_keep(&runs->regions);
    runs->times = workload_times(&runs->measurement.workload);
    runs->title.buffer.count = 0;
    put_stat_title(&runs->title, &runs->measurement);
    runs->has_unreported_runs = true;
}

/* Adds the run to the totals, and reports those if they are due. */
static bool conclude(struct stat_runs *runs, bool last, struct error *error)
{
    const struct run_schedule *schedule = &runs->options.schedule;
    const struct workload *workload = &runs->measurement.workload;
    /* The client of --wait-on may run on for long, and the results should not wait for it. */
    if (!runs->options.measurement.control->wait_on)
        measurement_finish(&runs->measurement);
    if (workload->killed_by && !runs->measurement.command_was_ended && !was_interrupted(runs))
        note(runs->options.notes, "%s: %s", workload->name, strsignal(workload->killed_by));

    /* A run that was cut short would spoil the mean of the whole ones. */
    bool cut_short = ends_repeats(runs) && runs->totals.elapsed.count;
    if (!cut_short)
        add_to_totals(runs);
    bool due = schedule->repeats ? last || ends_repeats(runs) : !cut_short;
    if (due && !report_totals(runs, error))
        return false;
    return !runs->options.recording || ((schedule->interval_ms || store_counts(runs, error)) &&
                                        count_writer_finish(&runs->file, error));
}

static bool measure_once(struct stat_runs *runs, bool last, int *status, struct error *error)
{
    const struct run_schedule *schedule = &runs->options.schedule;
    struct measurement_options options = runs->options.measurement;
    options.workload.stdout_to_stderr = runs->destination.is_pipe;
    if (!schedule->repeats)
        region_table_free(&runs->regions);
    if (options.regions.counts)
        options.regions.table = &runs->regions;
    if (schedule->sync)
        sync();

    bool succeeded = measurement_open(&runs->measurement, &options, error) &&
                     count_to_the_end(runs, error) && conclude(runs, last, error);
    int signal = succeeded || runs->measurement.started_at ? 0 : measurement_pending_signal();
    if (!succeeded && !signal)
        runs->options.hooks.on_failure(runs->options.hooks.context, error);
    *status = measurement_close(&runs->measurement, succeeded);
    if (signal)
        *status = STATUS_SIGNAL_BASE + signal;
    return succeeded;
}

static int give_up(const struct stat_runs *runs, const struct error *error)
{
    runs->options.hooks.on_failure(runs->options.hooks.context, error);
    return runs->options.failure_status;
}

/* Ctrl-C ends --pre and --post too, which is no fault of theirs. */
static int fail_in_shell(const struct stat_runs *runs, const struct error *error)
{
    int signal = measurement_pending_signal();
    return signal ? STATUS_SIGNAL_BASE + signal : give_up(runs, error);
}

static int repeat(struct stat_runs *runs)
{
    const struct run_schedule *schedule = &runs->options.schedule;
    struct error error;
    int status = 0;
    for (int64_t done = 1;; done++) {
        int latest;
        bool last = done == schedule->repeats;
        /* A script can outlive a signal, but no further run should start. */
        if (!run_shell(runs, "--pre", schedule->before, &error) || measurement_pending_signal())
            return fail_in_shell(runs, &error);
        if (!measure_once(runs, last, &latest, &error))
            return latest;
        if (!run_shell(runs, "--post", schedule->after, &error))
            return fail_in_shell(runs, &error);
        status = status ? status : latest;
        if (last || ends_repeats(runs))
            return status;
    }
}

static int repeat_and_report(struct stat_runs *runs)
{
    int status = repeat(runs);
    struct error error;
    if (runs->has_unreported_runs && !report_totals(runs, &error))
        return give_up(runs, &error);
    return status;
}

static int repeat_into_file(struct stat_runs *runs)
{
    const struct run_options *options = &runs->options;
    struct destination *destination = &runs->destination;
    struct error error;
    int status;
    if (destination_open(destination, options->recording, IF_EXISTS_KEEP_OLD, &error)) {
        runs->file = (struct count_writer){
            .options = {.fd = destination->fd, .name = destination->name},
            .config = {.aggregation = options->table.aggregation,
                       .interval_ms = (uint64_t)options->schedule.interval_ms,
                       .unscaled = options->table.unscaled},
            .metadata = {.is_pipe = destination->is_pipe},
        };
        describe_system(&runs->file.metadata, options->command_line);
        describe_hardware(&runs->file.metadata, options->measurement.open.host);
        status = repeat_and_report(runs);
        count_writer_free(&runs->file);
    } else {
        status = give_up(runs, &error);
    }
    return destination_close(destination, &error) ? status : give_up(runs, &error);
}

static struct count_table empty_table(const struct run_options *options)
{
    struct count_table table = {.options = options->table, .events = options->measurement.events};
    if (table.options.aggregation != PER_NOTHING)
        topology_read(&table.topology, options->measurement.open.host);
    return table;
}

int stat_runs_perform(struct stat_runs *runs, const struct run_options *options)
{
    *runs = (struct stat_runs){
        .options = *options,
        .totals = empty_table(options),
        .interval = empty_table(options),
        .title = output_to_memory(),
    };
    int status = options->recording ? repeat_into_file(runs) : repeat_and_report(runs);
    vec_free(&runs->title.buffer);
    vec_free(&runs->counts.all);
    vec_free(&runs->previous.all);
    count_table_free(&runs->totals);
    count_table_free(&runs->interval);
    region_table_free(&runs->regions);
    return status;
}
