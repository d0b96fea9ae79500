#include "base/clock.h"
#include "base/io.h"
#include "base/text.h"
#include "base/workers.h"
#include "cli/commands.h"
#include "cli/read_options.h"
#include "cli/record_options.h"
#include "cli/record_summary.h"
#include "cli/trace_events.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

struct settings {
    struct session_options session;
    struct trace_options trace;
    struct trace_events events;
    struct target_options target;
    struct control_options control;
    struct stack_options stacks;
    uint64_t ring_size;
    const char *path;
};

static bool parse_milliseconds(void *field, const char *text, struct error *error)
{
    uint64_t thousandfold;
    if (!parse_seconds(text, &thousandfold))
        return fail(error, "'%s' is not a number of milliseconds, such as 0.5", text);
    *(uint64_t *)field = thousandfold / (NS_PER_S / NS_PER_MS);
    return true;
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION(
        'e', "event", "EVENTS", events, parse_trace_events,
        "system calls, as in openat,read* or !futex,\nand tracepoints (default: all system calls)"),
    OPTION(0, "filter", "FILTER", events, parse_trace_filter,
           "keep only these hits of the tracepoints in the -e before"),
    OPTION(0, "duration", "MS", trace.least_duration, parse_milliseconds,
           "only calls that take at least this long"),
    FLAG(0, "failure", trace.only_failures, "only calls that fail"),
    OPTION(0, "max-events", "N", trace.line_limit, parse_positive_option, "stop after N lines"),
    OPTION(0, "call-graph", "HOW", stacks, parse_stacks,
           "add the stack of each, from `dwarf`[,SIZE], `fp` or `lbr`"),
    OPTION(0, "max-stack", "N", session.max_stack, parse_int_option, "only its innermost N frames"),
    FLAG('s', "summary", trace.summary, "add a summary for each system call"),
    FLAG('S', "with-summary", trace.summary, NULL),
    FLAG(0, "summary-only", trace.summary_only, "print only that summary"),
    FLAG('T', "timestamps", trace.absolute_times, "times as recorded, not since the first line"),
    OPTION('o', "output", "FILE", path, parse_text_option,
           "write there (default: standard error;\nwith -i, standard output)"),
    OPTION('m', "mmap-pages", "N", ring_size, parse_ring_size,
           "the ring of each CPU, in pages or as a size"),
    ACCEPTED(0, "comm", VALUE_NONE),
    {0},
};

static bool show(struct output *out, struct session *session, const void *trace,
                 struct error *error)
{
    if (!trace_check(session, error))
        return false;
    print_trace(out, session, trace);
    return true;
}

static const char *join_ids(struct arena *arena, const int *ids, size_t count)
{
    const char *list = NULL;
    while (count--)
        list = arena_printf(arena, "%d%s%s", ids[count], list ? "," : "", list ?: "");
    return list;
}

/* In a recording, the options that choose a target filter instead. */
static int trace_recording(struct settings *settings)
{
    struct filter_options *filter = &settings->session.filter;
    const struct target_options *target = &settings->target;
    struct arena *arena = &settings->events.arena;
    if (target->pids.count)
        vec_push(&filter->pids, join_ids(arena, target->pids.items, target->pids.count));
    if (target->tids.count)
        vec_push(&filter->tids, join_ids(arena, target->tids.items, target->tids.count));
    filter->cpus = join_ids(arena, target->cpus.items, target->cpus.count);
    settings->session.source.input.notes = notes_to_stderr;
    settings->trace.choice = settings->events.choice;
    return show_session(&settings->session, settings->path, show, &settings->trace);
}

/* A live trace is a recording into a pipe, which a second thread reads as it would any other. */
struct live_trace {
    struct settings *settings;
    struct output out;
    int ends[2];
    pthread_t thread;
    struct error error;
    bool has_failed;
    atomic_bool has_enough;
    struct recording_summary summary;
};

static void *read_live(void *context)
{
    struct live_trace *live = context;
    struct session session;
    live->has_failed = !session_open(&session, &live->settings->session, &live->error);
    if (!live->has_failed)
        print_trace(&live->out, &session, &live->settings->trace);
    output_flush(&live->out);
    /* After --max-events the recorder is told to stop, and must not find its pipe broken first. */
    live->has_enough = !live->has_failed && !live->out.failure;
    for (struct resolved_sample unwanted; live->has_enough && session_next(&session, &unwanted);)
        continue;
    session_close(&session);
    close_fd(&live->ends[0]);
    return NULL;
}

static bool start_reader(struct live_trace *live, struct error *error)
{
    struct settings *settings = live->settings;
    if (pipe2(live->ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot make a pipe");
    settings->session.source.input = (struct reader_options){
        .path = arena_printf(&settings->events.arena, "/proc/self/fd/%d", live->ends[0]),
        .trust_owner = true};
    settings->trace.live = true;
    settings->trace.hidden_pid = getpid();

    /* Signals are for the thread that measures. */
    int cause = start_deaf_thread(&live->thread, NULL, read_live, live);
    errno = cause;
    return !cause || fail_errno(error, "cannot start a thread");
}

static bool on_progress(void *context, const struct recording_summary *summary)
{
    return !((struct live_trace *)context)->has_enough;
}

static void on_finish(void *context, const struct recording_summary *summary)
{
    ((struct live_trace *)context)->summary = *summary;
}

static int record_into_reader(struct invocation *invocation, struct live_trace *live,
                              struct event_list *events, int failure)
{
    struct settings *settings = live->settings;
    struct recorder_options recorder = {
        .measurement =
            measurement_options_for(invocation, events, &settings->target, &settings->control),
        .command_line = invocation->command_line,
        .file = {.path = arena_printf(&settings->events.arena, "/proc/self/fd/%d", live->ends[1]),
                 .is_read_live = true},
        .ring_size = settings->ring_size,
        .sampling = {.stacks = settings->stacks, .omits_command_lines = true},
        .on_progress = on_progress,
        .on_finish = on_finish,
        .context = live,
    };
    /* A call has the same stack when it returns, so one copy will do. */
    vec_for_each (event, &events->all) {
        if (!text_equal(event->name, "raw_syscalls:sys_exit"))
            continue;
        event->given |= GIVEN_CALL_GRAPH;
        event->call_graph = "no";
    }
    struct error error;
    int status = record_measurement(&recorder, &error);
    close_fd(&live->ends[1]);
    pthread_join(live->thread, NULL);

    /* When the reader stops, the recorder finds its pipe broken, and only the first cause counts.
     */
    bool is_consequence = *error.message && error.code == EPIPE;
    if (finish_output(&live->out, STATUS_OK) != STATUS_OK)
        return failure;
    if (*error.message && !is_consequence)
        return report_failure(&error, status);
    if (live->has_failed)
        return report_failure(&live->error, failure);
    if (live->summary.events)
        warn_about_recording(&live->summary, &notes_to_stderr);
    return status;
}

static int trace_live(struct invocation *invocation, struct settings *settings)
{
    struct live_trace live = {.settings = settings,
                              .out = output_to_fd(STDERR_FILENO, "standard error")};
    struct event_list events = {0};
    struct error error;
    int status = *invocation->arguments ? STATUS_OWN_FAILURE : STATUS_FAILURE;
    if (trace_events_add_calls(&settings->events, &error) &&
        event_options_parse(&settings->events.tracepoints, NULL, &invocation->host, &events,
                            &error) &&
        (!settings->path || output_open(&live.out, settings->path, false, &error)) &&
        start_reader(&live, &error))
        status = record_into_reader(invocation, &live, &events, status);
    else
        report_failure(&error, status);
    event_list_free(&events);
    return status;
}

static int trace(struct invocation *invocation, struct settings *settings)
{
    bool has_target =
        *invocation->arguments || target_kind_of(&settings->target, true) != TARGET_COMMAND;
    if (settings->session.max_stack && !settings->stacks.method)
        settings->stacks.method = STACKS_DWARF;
    settings->trace.shows_stacks = settings->stacks.method > STACKS_NONE;
    if (settings->session.source.input.path && *invocation->arguments)
        return usage_error(invocation, "give either -i or a command");
    if (settings->session.source.input.path)
        return trace_recording(settings);
    if (!has_target)
        return usage_error(invocation, "name a command after --, running processes with -p, or a "
                                       "recording with -i");
    return trace_live(invocation, settings);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.session.source.symbols.inlines = true};
    int status;
    if (command_parse(invocation, &settings, &status))
        status = trace(invocation, &settings);
    filter_options_free(&settings.session.filter);
    measure_options_free(&settings.events.tracepoints, &settings.target, &settings.control);
    trace_events_free(&settings.events);
    return status;
}

const struct command trace_command = {
    .name = "trace",
    .summary = "Print system calls and other tracepoints, live or from a recording",
    .usage = "[OPTIONS] [--] COMMAND [ARGUMENTS]\n[OPTIONS] -p PID\n[OPTIONS] -i FILE",
    .example = "sudo uncork trace -s -e openat,read -- ls",
    .syntax = {(const struct option_group[]){
                   {"Output", options},
                   {NULL, verbose_option_table},
                   {"Recording", input_option_table, FIELD(session.source.input)},
                   {"Target", target_option_table, FIELD(target)},
                   {"Filters", filter_option_table, FIELD(session.filter)},
                   {0}},
               " -F --pf --syscalls --no-syscalls "
               "--min-stack --filter-pids --sched --errno-summary --expr -D --delay "
               "--libtraceevent_print --sort-events --tool_stats --print-sample "
               "--force-btf --kernel-syscall-graph --proc-map-timeout --show-on-off-events "
               "--switch-off --switch-on ",
               .takes_command = true},
    .run = run,
};
