#include "cli/stat_run.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "measure/loop.h"
#include "report/stat/stat_regions.h"

#include <unistd.h>

static void put_ids(struct output *title, const char *label, const int *ids, size_t count)
{
    put_text(title, label);
    for (size_t i = 0; i < count; i++)
        put_format(title, "%s%d", i ? "," : "", ids[i]);
    put_char(title, '\'');
}

static void put_title(struct output *title, const struct measurement *measurement)
{
    const struct target_options *target = measurement->options.target;
    const pid_vec *pids = &measurement->target.pids;
    char *const *command = measurement->options.workload.command;
    switch (measurement->target.kind) {
    case TARGET_COMMAND:
        for (char *const *word = command; *word; word++)
            put_format(title, "%c%s", word == command ? '\'' : ' ', *word);
        put_char(title, '\'');
        break;
    case TARGET_PROCESSES:
        put_ids(title, "process id '", pids->items, pids->count);
        break;
    case TARGET_THREADS:
        put_ids(title, "thread id '", target->tids.items, target->tids.count);
        break;
    default:
        if (target->has_uid && target->uid != ANY_USER)
            put_format(title, "user id '%u'", target->uid);
        else if (target->cpus.count)
            put_ids(title, "'CPU(s) ", target->cpus.items, target->cpus.count);
        else
            put_text(title, "'system wide'");
    }
}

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

static void log_counts(struct stat_run *run)
{
    vec_for_each (count, &run->counts.all) {
        put_escaped(&run->log, run->events.all.items[count->event].name, ESCAPE_TERMINAL);
        put_format(&run->log, ": %d: %llu %llu %llu\n", count->cpu,
                   (unsigned long long)count->value, (unsigned long long)count->enabled,
                   (unsigned long long)count->running);
    }
    output_flush(&run->log);
}

static bool read_counts(struct stat_run *run, struct error *error)
{
    if (!counting_read(&run->counting, &run->counts, error))
        return false;
    if (run->settings->verbosity)
        log_counts(run);
    return true;
}

static void explain_once(struct stat_run *run)
{
    const struct stat_settings *settings = run->settings;
    if (run->has_explained || settings->quiet)
        return;
    run->has_explained = true;
    counts_note_hidden(&run->counts, &run->events, &notes_to_stderr);

    /* A script that reads its values from stderr sees "<not supported>", and wants no prose. */
    if (run->printer.format != STAT_TEXT && run->out.fd == STDERR_FILENO && !settings->verbosity)
        return;
    const char *latest = "";
    vec_for_each (event, &run->events.all) {
        if (!event->unsupported_because || text_equal(event->unsupported_because, latest))
            continue;
        latest = event->unsupported_because;
        say("%s is not supported: %s", event->name, latest);
    }
}

static bool store_counts(struct stat_run *run, struct error *error)
{
    return !run->settings->recording ||
           count_writer_add_round(&run->file, &run->totals, &run->counts, error);
}

static bool print_interval(struct stat_run *run, struct error *error)
{
    count_table_show_interval(&run->interval, &run->counts, &run->previous);
    explain_once(run);
    if (!run->settings->quiet)
        stat_print_interval(&run->printer, &run->interval);
    return (!run->out.failure || output_close(&run->out, error)) && store_counts(run, error);
}

static bool has_all_intervals(const struct stat_run *run)
{
    return run->intervals && run->intervals == run->settings->interval_count;
}

static enum loop_verdict on_tick(void *context, struct error *error)
{
    struct stat_run *run = context;
    if (!read_counts(run, error) || !print_interval(run, error))
        return LOOP_FAILED;
    run->intervals++;
    return has_all_intervals(run) ? LOOP_STOP : LOOP_GO_ON;
}

static enum loop_verdict on_switch(void *context, struct error *error)
{
    counting_note_switch(&((struct stat_run *)context)->counting);
    return LOOP_GO_ON;
}

static bool count_to_the_end(struct stat_run *run, struct error *error)
{
    const struct stat_settings *settings = run->settings;
    struct measurement *measurement = &run->measurement;
    if (settings->table.aggregation == PER_THREAD || settings->recording) {
        name_threads(&run->totals, &measurement->descriptors);
        name_threads(&run->interval, &measurement->descriptors);
    }
    vec_free(&run->previous.all);
    run->previous = (struct counts){0};
    run->intervals = 0;
    counting_begin(&run->counting, measurement);

    struct loop_options loop = {
        .context = run,
        .tick_ns = (uint64_t)settings->interval_ms * NS_PER_MS,
        .on_tick = on_tick,
        .on_switch = on_switch,
        .time_limit_ns = (uint64_t)settings->timeout_ms * NS_PER_MS,
    };
    if (!measurement_start(measurement, error) ||
        (settings->recording && !destination_commit(&run->destination, error)) ||
        !loop_run(measurement, &loop, error))
        return false;
    if (has_all_intervals(run))
        return true;
    if (!read_counts(run, error))
        return false;
    if (settings->interval_ms)
        return print_interval(run, error);
    /* With a time limit, some runs might have that total and others not. */
    if (!settings->timeout_ms)
        counting_recover_switches(&run->counting, &run->counts);
    return true;
}

static bool print_totals(struct stat_run *run, struct error *error)
{
    const struct stat_settings *settings = run->settings;
    run->has_unprinted_runs = false;
    if (settings->quiet || (settings->interval_ms && !settings->summary))
        return true;
    explain_once(run);
    region_table_revert(&run->regions);
    run->printer.title = output_text(&run->title);
    bool has_times = settings->kind == TARGET_COMMAND && run->totals.elapsed.count == 1;
    /* A script gets lines of one shape. */
    bool has_regions =
        settings->per_region && stat_print_regions(&run->printer, &run->totals, &run->regions);
    if (settings->per_region && !has_regions)
        say(settings->region_functions.count
                ? "no function of --region-fn was called"
                : "the program began no region: mark some with <uncork/region.h>, or use --region-fn");
    if (!has_regions || run->printer.format == STAT_TEXT)
        stat_print_totals(&run->printer, &run->totals, has_times ? &run->times : NULL);
    return !run->out.failure || output_close(&run->out, error);
}

static bool run_shell(const struct stat_run *run, const char *option, const char *script,
                      struct error *error)
{
    if (!script)
        return true;
    char *const command[] = {"/bin/sh", "-c", (char *)script, NULL};
    struct workload_options options = {command, &run->invocation->inheritance,
                                       run->destination.is_pipe};
    struct workload shell;
    if (!workload_cork(&shell, &options, error) || !workload_release(&shell, error))
        return false;
    workload_wait(&shell);
    return !shell.status ||
           fail(error, "the command of %s ended with status %d", option, shell.status);
}

static bool was_interrupted(const struct stat_run *run)
{
    return run->measurement.ending == ENDING_SIGNAL ||
           run->measurement.workload.killed_by == SIGINT;
}

static bool ends_repeats(const struct stat_run *run)
{
    return was_interrupted(run) || run->measurement.was_told_to_stop;
}

static void add_to_totals(struct stat_run *run)
{
    if (!run->settings->repeats)
        count_table_clear(&run->totals);
    count_table_add(&run->totals, &run->counts);
    region_table_keep(&run->regions);
    run->times = workload_times(&run->measurement.workload);
    run->title.buffer.count = 0;
    put_title(&run->title, &run->measurement);
    run->has_unprinted_runs = true;
}

/* Adds the run to the totals, and prints those if they are due. */
static bool conclude(struct stat_run *run, bool last, struct error *error)
{
    const struct stat_settings *settings = run->settings;
    const struct workload *workload = &run->measurement.workload;
    /* The client of --wait-on may run on for long, and the results should not wait for it. */
    if (!settings->control.wait_on)
        measurement_finish(&run->measurement);
    if (workload->killed_by && !run->measurement.command_was_ended && !was_interrupted(run))
        say("%s: %s", workload->name, strsignal(workload->killed_by));

    /* A run that was cut short would spoil the mean of the whole ones. */
    bool cut_short = ends_repeats(run) && run->totals.elapsed.count;
    if (!cut_short)
        add_to_totals(run);
    bool due = settings->repeats ? last || ends_repeats(run) : !cut_short;
    if (due && !print_totals(run, error))
        return false;
    return !settings->recording || ((settings->interval_ms || store_counts(run, error)) &&
                                    count_writer_finish(&run->file, error));
}

static bool measure_once(struct stat_run *run, bool last, int *status, struct error *error)
{
    struct stat_settings *settings = run->settings;
    struct measurement_options options = measurement_options_for(
        run->invocation, &run->events, &settings->target, &settings->control);
    options.open.log = settings->verbosity > 1 ? &run->log : NULL;
    options.workload.stdout_to_stderr = run->destination.is_pipe;
    if (settings->quiet)
        options.open.notes = options.announcements = NULL;
    if (!settings->repeats)
        region_table_free(&run->regions);
    if (settings->per_region)
        options.regions = (struct region_options){settings->region_functions,
                                                  .table = &run->regions, .counts = true};
    if (settings->sync)
        sync();

    bool succeeded = measurement_open(&run->measurement, &options, error) &&
                     count_to_the_end(run, error) && conclude(run, last, error);
    int signal = succeeded || run->measurement.started_at ? 0 : measurement_pending_signal();
    if (!succeeded && !signal)
        say("%s", error->message);
    *status = measurement_close(&run->measurement, succeeded);
    if (signal)
        *status = STATUS_SIGNAL_BASE + signal;
    return succeeded;
}

int stat_fail(const struct stat_run *run, const struct error *error)
{
    return report_failure(error, *run->invocation->arguments ? STATUS_OWN_FAILURE : STATUS_FAILURE);
}

/* Ctrl-C ends --pre and --post too, which is no fault of theirs. */
static int fail_in_shell(const struct stat_run *run, const struct error *error)
{
    int signal = measurement_pending_signal();
    return signal ? STATUS_SIGNAL_BASE + signal : stat_fail(run, error);
}

static int repeat(struct stat_run *run)
{
    const struct stat_settings *settings = run->settings;
    struct error error;
    int status = STATUS_OK;
    for (int64_t done = 1;; done++) {
        int latest;
        bool last = done == settings->repeats;
        if (!run_shell(run, "--pre", settings->before, &error))
            return fail_in_shell(run, &error);
        if (!measure_once(run, last, &latest, &error))
            return latest;
        if (!run_shell(run, "--post", settings->after, &error))
            return fail_in_shell(run, &error);
        status = status ? status : latest;
        if (last || ends_repeats(run))
            return status;
    }
}

int stat_run_all(struct stat_run *run)
{
    int status = repeat(run);
    struct error error;
    if (run->has_unprinted_runs && !print_totals(run, &error))
        return stat_fail(run, &error);
    return status;
}
