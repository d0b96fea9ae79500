#include "base/text.h"
#include "cli/commands.h"
#include "cli/record_options.h"
#include "cli/record_summary.h"

#include <unistd.h>

#define STATUS_INTERVAL (250 * NS_PER_MS)

static bool on_progress(void *context, const struct recording_summary *summary)
{
    struct record_settings *settings = context;
    if (monotonic_ns() - settings->status_shown_at >= STATUS_INTERVAL) {
        settings->status_shown_at = monotonic_ns();
        show_status_line(summary);
    }
    return true;
}

/* A status line would erase its prompts, and be left among its output. */
static bool command_may_use_terminal(const struct recorder_options *options)
{
    return measurement_target_kind(&options->measurement) == TARGET_COMMAND &&
           (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO));
}

static void on_finish(void *context, const struct recording_summary *summary)
{
    struct record_settings *settings = context;
    settings->is_recorded = true;
    if (!settings->quiet) {
        if (settings->recorder.on_progress)
            clear_status_line();
        print_recording_summary(summary, settings->is_brief);
    }
    warn_about_recording(summary, &settings->notes);
}

static const char *find_contradiction(const struct record_settings *settings, char *const *command)
{
    const struct sampling_options *sampling = &settings->recorder.sampling;
    if (sampling->frequency && sampling->period)
        return "give either -F or -c";
    if (settings->append && settings->overwrite)
        return "give either -A or -f";
    if (sampling->keeps_stack_bytes && sampling->stacks.method &&
        sampling->stacks.method != STACKS_DWARF)
        return "--no-unwind stores stack bytes, so it goes only with --call-graph dwarf";
    if (sampling->keeps_stack_bytes && sampling->kernel_stacks_only)
        return "give either --no-unwind or --kernel-callchains";
    /* perf would take all CPUs; too much to get by forgetting a word. */
    if (!*command && !settings->control.wait_on && !settings->dry_run &&
        target_kind_of(&settings->target, true) == TARGET_COMMAND)
        return "name a command after --, running processes with -p, or everything with -a";
    return rotation_options_contradiction(&settings->rotation, settings->append);
}

static void say_and_keep(void *context, const char *message)
{
    struct record_settings *settings = context;
    bool is_warning = starts_with(message, WARNING_PREFIX);
    if (is_warning || !settings->quiet)
        say("%s", message);
    if (is_warning && settings->warnings)
        intern_text(settings->warnings, message);
}

static int record(struct invocation *invocation, struct record_settings *settings)
{
    struct recorder_options *options = &settings->recorder;
    struct event_list events = {0};
    struct output log = output_to_fd(STDERR_FILENO, "standard error");
    struct error error = {0};
    int status = *invocation->arguments ? STATUS_OWN_FAILURE : STATUS_USAGE;

    options->measurement =
        measurement_options_for(invocation, &events, &settings->target, &settings->control);
    options->measurement.open.log = verbosity() > 1 ? &log : NULL;
    settings->notes = (struct notes){.say = say_and_keep, .context = settings};
    options->measurement.open.notes = &settings->notes;
    if (settings->quiet)
        options->measurement.announcements = &settings->notes;
    options->measurement.regions.functions = settings->region_functions;
    settings->status_shown_at = monotonic_ns();
    options->command_line = invocation->command_line;
    options->file.if_exists = settings->append       ? IF_EXISTS_APPEND
                              : settings->overwrite  ? IF_EXISTS_OVERWRITE
                              : settings->no_clobber ? IF_EXISTS_REFUSE
                                                     : IF_EXISTS_KEEP_OLD;
    options->on_progress =
        settings->quiet || command_may_use_terminal(options) ? NULL : on_progress;
    options->on_finish = on_finish;
    options->context = settings;
    settings->target.no_inherit |=
        settings->per_thread && measurement_target_kind(&options->measurement) != TARGET_CPUS;

    if (event_options_parse(&settings->events, usual_sampled_event(invocation, &options->sampling),
                            &invocation->host, &events, &error) &&
        rotation_options_apply(&settings->rotation, options, &error))
        status = settings->dry_run ? STATUS_OK : record_measurement(options, &error);
    if (*error.message) {
        clear_status_line();
        report_failure(&error, status);
    }
    output_close(&log, &error);
    event_list_free(&events);
    options->measurement = (struct measurement_options){0};
    return status;
}

const struct record_settings default_record_settings = {
    .recorder = {.file.path = "perf.data", .embeds_names = true}};

int record_as_set(struct invocation *invocation, struct record_settings *settings)
{
    const char *contradiction = find_contradiction(settings, invocation->arguments);
    return contradiction ? usage_error(invocation, "%s", contradiction)
                         : record(invocation, settings);
}

void record_settings_free(struct record_settings *settings)
{
    vec_free(&settings->region_functions);
    measure_options_free(&settings->events, &settings->target, &settings->control);
    rotation_options_free(&settings->rotation);
}

/* With stacks, script prints several lines for a sample. A client that runs `perf record` without
 * -g expects one. */
static void keep_perfs_default(struct record_settings *settings)
{
    struct sampling_options *sampling = &settings->recorder.sampling;
    bool implies_stacks =
        sampling->keeps_stack_bytes || sampling->waits || settings->rotation.flight.window_ns;
    if (sampling->stacks.method == STACKS_USUAL && !implies_stacks)
        sampling->stacks.method = STACKS_NONE;
}

static int run(struct invocation *invocation)
{
    struct record_settings settings = default_record_settings;
    int status;
    if (command_parse(invocation, &settings, &status)) {
        if (text_equal(base_name(invocation->command_line[0]), "perf"))
            keep_perfs_default(&settings);
        status = record_as_set(invocation, &settings);
    }
    record_settings_free(&settings);
    return status;
}

const struct command record_command = {
    .name = "record",
    .summary = "Sample a program, with whole stacks, into a file",
    .usage = "[OPTIONS] [--] COMMAND [ARGUMENTS]\n[OPTIONS] -p PID",
    .example = "uncork record -- ./program input.txt\nuncork record -p 1234 -- sleep 10",
    .syntax = {(const struct option_group[]){
                   RECORD_OPTION_GROUPS,
                   {"Long runs", rotation_option_table, offsetof(struct record_settings, rotation)},
                   {0}},
               " -S --snapshot --aux-sample --affinity --mmap-flush -n --no-samples "
               "--running-time --transaction --kcore --exclude-perf --vmlinux "
               "--num-thread-synthesize --debuginfod --setup-filter ",
               .takes_command = true},
    .run = run,
};
