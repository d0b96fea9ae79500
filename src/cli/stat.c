#include "base/text.h"
#include "cli/commands.h"
#include "cli/stat_run.h"
#include "measure/describe.h"

#include <unistd.h>

static void prepare_table(struct count_table *table, const struct stat_run *run)
{
    *table = (struct count_table){.options = run->settings->table, .events = &run->events};
    if (table->options.aggregation != PER_NOTHING)
        topology_read(&table->topology, &run->invocation->host);
}

static int count_into_file(struct stat_run *run)
{
    const struct stat_settings *settings = run->settings;
    struct destination *destination = &run->destination;
    struct error error;
    int status;
    if (destination_open(destination, settings->recording, IF_EXISTS_KEEP_OLD, &error)) {
        run->file = (struct count_writer){
            .options = {destination->fd, destination->name},
            .config = {settings->table.aggregation, (uint64_t)settings->interval_ms,
                       settings->table.unscaled},
            .metadata = {.is_pipe = destination->is_pipe},
        };
        describe_system(&run->file.metadata, run->invocation->command_line);
        describe_hardware(&run->file.metadata, &run->invocation->host);
        status = stat_run_all(run);
        count_writer_free(&run->file);
    } else {
        status = stat_fail(run, &error);
    }
    return destination_close(destination, &error) ? status : stat_fail(run, &error);
}

static int count_and_print(struct stat_run *run)
{
    struct error error;
    if (!stat_choose_events(run->settings, &run->invocation->host, &run->events, &error))
        return error.code ? stat_fail(run, &error) : report_failure(&error, STATUS_USAGE);
    if (!stat_open_printer(run->settings, &run->out, &run->printer, &error))
        return stat_fail(run, &error);
    counting_prepare(&run->events, run->settings->kind);
    prepare_table(&run->totals, run);
    prepare_table(&run->interval, run);

    int status = run->settings->recording ? count_into_file(run) : stat_run_all(run);
    bool was_reported = run->out.failure;
    if (!output_close(&run->out, &error) && !was_reported)
        status = stat_fail(run, &error);
    return status;
}

static int parse_and_count(struct invocation *invocation, const char *recording)
{
    struct stat_settings settings = stat_default_settings();
    settings.recording = recording;
    struct stat_run run = {invocation, &settings,
                           .log = output_to_fd(STDERR_FILENO, "standard error"),
                           .title = output_to_memory()};
    struct error error;
    int status;
    if (command_parse(invocation, &settings, &status))
        status = stat_settings_check(&settings, *invocation->arguments, &error)
                     ? count_and_print(&run)
                     : usage_error(invocation, "%s", error.message);
    vec_free(&run.log.buffer);
    vec_free(&run.title.buffer);
    vec_free(&run.counts.all);
    vec_free(&run.previous.all);
    count_table_free(&run.totals);
    region_table_free(&run.regions);
    vec_free(&run.settings->region_functions);
    count_table_free(&run.interval);
    event_list_free(&run.events);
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
