#include "base/escape.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/stat_settings.h"
#include "report/stat/stat_regions.h"

#include <unistd.h>

struct printing {
    const struct stat_settings *settings;
    struct event_list events;
    struct stat_runs runs;
    struct output out, log;
    struct stat_printer printer;
    bool has_explained;
};

static void log_counts(void *context)
{
    struct printing *printing = context;
    if (!verbosity())
        return;
    vec_for_each (count, &printing->runs.counts.all) {
        put_escaped(&printing->log, printing->events.all.items[count->event].name, ESCAPE_TERMINAL);
        put_format(&printing->log, ": %d: %llu %llu %llu\n", count->cpu,
                   (unsigned long long)count->value, (unsigned long long)count->enabled,
                   (unsigned long long)count->running);
    }
    output_flush(&printing->log);
}

static void explain_once(struct printing *printing)
{
    const struct stat_settings *settings = printing->settings;
    if (printing->has_explained || settings->quiet)
        return;
    printing->has_explained = true;
    counts_note_hidden(&printing->runs.counts, &printing->events, &notes_to_stderr);

    /* A script that reads its values from stderr sees "<not supported>", and wants no prose. */
    if (printing->printer.format != STAT_TEXT && printing->out.fd == STDERR_FILENO && !verbosity())
        return;
    const char *latest = "";
    vec_for_each (event, &printing->events.all) {
        if (!event->unsupported_because || text_equal(event->unsupported_because->message, latest))
            continue;
        latest = event->unsupported_because->message;
        say("%s is not supported: %s", event->name, latest);
    }
}

static bool check_output(struct printing *printing, struct error *error)
{
    return !printing->out.failure || output_close(&printing->out, error);
}

/* As in perf, the table is left to whoever reads the pipe. */
static bool prints_counts(const struct printing *printing)
{
    return !printing->settings->quiet &&
           (!printing->runs.destination.is_pipe || printing->printer.format != STAT_TEXT);
}

static bool print_interval(void *context, struct error *error)
{
    struct printing *printing = context;
    explain_once(printing);
    if (prints_counts(printing))
        stat_print_interval(&printing->printer, &printing->runs.interval);
    return check_output(printing, error);
}

static bool print_totals(void *context, struct error *error)
{
    struct printing *printing = context;
    const struct stat_settings *settings = printing->settings;
    struct stat_runs *runs = &printing->runs;
    if (!prints_counts(printing) || (settings->schedule.interval_ms && !settings->summary))
        return true;
    explain_once(printing);
    printing->printer.title = output_text(&runs->title);
    bool has_times = settings->kind == TARGET_COMMAND && runs->totals.elapsed.count == 1;
    /* A script gets lines of one shape. */
    bool has_regions = settings->per_region &&
                       stat_print_regions(&printing->printer, &runs->totals, &runs->regions);
    if (settings->per_region && !has_regions)
        say(settings->region_functions.count
                ? "no function of --region-fn was called"
                : "the program began no region: mark some with <uncork/region.h>, or use --region-fn");
    if (!has_regions || printing->printer.format == STAT_TEXT)
        stat_print_totals(&printing->printer, &runs->totals, has_times ? &runs->times : NULL);
    return check_output(printing, error);
}

static void print_failure(void *context, const struct error *error)
{
    say("%s", error->message);
}

static int failure_status(const struct invocation *invocation)
{
    return *invocation->arguments ? STATUS_OWN_FAILURE : STATUS_FAILURE;
}

static struct run_options run_options_for(struct invocation *invocation, struct printing *printing)
{
    const struct stat_settings *settings = printing->settings;
    struct measurement_options measurement = measurement_options_for(
        invocation, &printing->events, &settings->target, &settings->control);
    measurement.open.log = verbosity() > 1 ? &printing->log : NULL;
    if (settings->quiet)
        measurement.open.notes = measurement.announcements = NULL;
    /* A script that reads its values from stderr wants no prose. */
    measurement.hides_left_out =
        printing->printer.format != STAT_TEXT && printing->out.fd == STDERR_FILENO;
    if (settings->per_region)
        measurement.regions =
            (struct region_options){.functions = settings->region_functions, .counts = true};
    return (struct run_options){
        .measurement = measurement,
        .schedule = settings->schedule,
        .table = settings->table,
        .recording = settings->recording,
        .command_line = invocation->command_line,
        .failure_status = failure_status(invocation),
        .notes = &notes_to_stderr,
        .hooks = {.context = printing,
                  .on_read = log_counts,
                  .on_interval = print_interval,
                  .on_totals = print_totals,
                  .on_failure = print_failure},
    };
}

static int count_and_print(struct invocation *invocation, struct printing *printing)
{
    const struct stat_settings *settings = printing->settings;
    struct error error;
    if (!stat_choose_events(settings, &invocation->host, &printing->events, &error))
        return report_failure(&error, error.code ? failure_status(invocation) : STATUS_USAGE);
    if (!stat_open_printer(settings, &printing->out, &printing->printer, &error))
        return report_failure(&error, failure_status(invocation));
    counting_prepare(&printing->events, settings->kind);

    struct run_options options = run_options_for(invocation, printing);
    int status = stat_runs_perform(&printing->runs, &options);
    bool was_reported = printing->out.failure;
    if (!output_close(&printing->out, &error) && !was_reported)
        status = report_failure(&error, failure_status(invocation));
    return status;
}

static int parse_and_count(struct invocation *invocation, const char *recording)
{
    struct stat_settings settings = stat_default_settings();
    settings.recording = recording;
    struct printing printing = {.settings = &settings,
                                .log = output_to_fd(STDERR_FILENO, "standard error")};
    struct error error;
    int status;
    if (command_parse(invocation, &settings, &status))
        status = stat_settings_check(&settings, *invocation->arguments, &error)
                     ? count_and_print(invocation, &printing)
                     : usage_error(invocation, "%s", error.message);
    vec_free(&printing.log.buffer);
    event_list_free(&printing.events);
    vec_free(&settings.region_functions);
    measure_options_free(&settings.events, &settings.target, &settings.control);
    return status;
}

#define PERF_ONLY                                                                              \
    " -b --bpf-prog --bpf-counters --bpf-attr-map -M --metrics -T --transaction -g --group "   \
    "--cputype --for-each-cgroup --hybrid-merge --iostat --metric-no-group --metric-no-merge " \
    "--metric-no-threshold --per-cache --per-cluster --pfm-events --record-tpebs --smi-cost "  \
    "--td-level "

static int run_stat_record(struct invocation *invocation)
{
    return parse_and_count(invocation, "perf.data");
}

static const struct command stat_record_command = {
    .name = "stat record",
    .summary = "Count as 'stat' does, and also store the counts",
    .usage = "[OPTIONS] [--] COMMAND",
    .example = "uncork stat record -a -- sleep 1\nuncork stat report --per-core",
    .syntax = {stat_record_option_groups, PERF_ONLY, .takes_command = true},
    .run = run_stat_record,
};

static int run_stat(struct invocation *invocation)
{
    return parse_and_count(invocation, NULL);
}

const struct command stat_command = {
    .name = "stat",
    .summary = "Count events in a command, in running threads or on CPUs",
    .usage = "[OPTIONS] [--] COMMAND\n[OPTIONS] -p PID | -t TID | -a | -w PATH\n"
             "record [OPTIONS] [--] COMMAND\nreport [OPTIONS]",
    .example = "uncork stat -r 5 -e task-clock,page-faults -- ./program",
    .syntax = {stat_option_groups, PERF_ONLY, .takes_command = true},
    .run = run_stat,
    .subcommands =
        (const struct command *const[]){&stat_record_command, &stat_report_command, NULL},
};
