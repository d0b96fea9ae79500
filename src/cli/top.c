#include "base/text.h"
#include "cli/browser_choice.h"
#include "cli/commands.h"
#include "cli/record_options.h"
#include "cli/sort_option.h"
#include "cli/top_display.h"
#include "host/privileges.h"

#define USUAL_DELAY (2 * NS_PER_S)
#define FIRST_DELAY (400 * NS_PER_MS)
#define READER_PATIENCE NS_PER_S
#define USUAL_ENTRIES 20

struct settings {
    struct event_options events;
    struct target_options target;
    struct control_options control;
    struct recorder_options recorder;
    struct ranking_options ranking;
    struct session_options session;
    bool stdio, forgets_at_once;
    uint64_t entries, table_limit;
};

static bool parse_delay(void *field, const char *text, struct error *error)
{
    uint64_t *delay = field;
    return ((parse_seconds(text, delay) || parse_duration(text, delay)) &&
            *delay >= 50 * NS_PER_MS) ||
           fail(error, "'%s' is not a number of seconds from 0.05 up", text);
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION('F', "freq", "HZ", recorder.sampling.frequency, parse_frequency,
           "samples a second, or `max` (default: 999)"),
    OPTION('c', "count", "N", recorder.sampling.period, parse_positive_option,
           "a sample every N events instead"),
    FLAG('g', NULL, ranking.totals, "also show callers, from whole stacks"),
    OPTION(0, "call-graph", "HOW", recorder.sampling.stacks, parse_stacks,
           "the same, from `dwarf`[,SIZE] or `fp`"),
    OPTION('d', "delay", "SECONDS", recorder.triggers.interval_ns, parse_delay,
           "between updates (default: 2)"),
    OPTION('s', "sort", "KEY,...", ranking, parse_sort_option, "as for report (default: dso,sym)"),
    FLAG('K', "hide_kernel_symbols", session.hides_kernel, "leave out samples in the kernel"),
    FLAG('U', "hide_user_symbols", session.hides_user, "leave out samples in user space"),
    OPTION(0, "comms", "NAME,...", session.filter.comms, parse_text_list_option,
           "only threads of these names"),
    OPTION(0, "dsos", "NAME,...", session.filter.dsos, parse_text_list_option,
           "only samples in these binaries"),
    OPTION(0, "symbols", "NAME,...", session.filter.symbols, parse_text_list_option,
           "only samples in these functions"),
    FLAG(0, "native", session.source.symbols.keep_interpreter,
         "also show the machine code that runs Python, Java or JavaScript"),
    FLAG('z', "zero", forgets_at_once, "show only the samples since the last update"),
    OPTION('m', "mmap-pages", "N", recorder.ring_size, parse_ring_size,
           "the ring of each CPU, in pages or as a size"),
    FLAG(0, "stdio", stdio, "print plain tables, as happens without a terminal"),
    OPTION('E', "entries", "N", entries, parse_positive_option,
           "the rows of a plain table (default: 20)"),
    OPTION(0, "updates", "N", table_limit, parse_positive_option, "stop after N plain tables"),
    ACCEPTED(0, "overwrite", VALUE_NONE),
    ACCEPTED(0, "no-bpf-event", VALUE_NONE),
    {0},
};

struct top {
    struct event_list events;
    struct top_sink list;
    struct top_status status;
    uint64_t version, measured_at, cpu_used;
    enum ending ending; /* once all is recorded */

    struct top_display_options showing;
    struct top_display *display;
    struct output held_notes; /* until the screen is given back */
    struct error error;
};

static void hold_note(void *context, const char *message)
{
    struct top *top = context;
    if (top->display && top->showing.wants_screen)
        put_bytes(&top->held_notes, message, strlen(message) + 1);
    else
        say("%s", message);
}

static void update_status(struct top *top, const struct recording_summary *summary)
{
    top->status.samples = summary->progress.tally.samples;
    top->status.lost = tally_lost(&summary->progress.tally);
    if (top->version == summary->progress.rotations)
        return;
    uint64_t now = monotonic_ns();
    uint64_t used = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    top->status.own_cpu_percent =
        100.0 * (double)(used - top->cpu_used) / (double)(now - top->measured_at);
    top->version = summary->progress.rotations;
    top->measured_at = now;
    top->cpu_used = used;
}

static bool on_progress(void *context, const struct recording_summary *summary)
{
    struct top *top = context;
    update_status(top, summary);
    top->display = top->display ?: top_display_start(&top->showing, &top->error);
    return top->display && top_display_update(top->display, &top->status, top->version);
}

/* The last table stays to be read, also when the screen has gone. */
static void on_finish(void *context, const struct recording_summary *summary)
{
    struct top *top = context;
    top->ending = summary->ending;
    update_status(top, summary);
    top->showing.wants_screen &= top->display != NULL;
    top->display = top->display ?: top_display_start(&top->showing, &top->error);
}

/* A reader that does not read is waited for only until a signal says to stop. */
static int finish_display(struct top *top, int status, int failure)
{
    while (!top_display_finish(top->display, top->ending ? &top->status : NULL, READER_PATIENCE))
        if (top->ending == ENDING_SIGNAL || measurement_pending_signal())
            top_display_abandon(top->display, status);
    const byte_vec *notes = &top->held_notes.buffer;
    for (size_t at = 0; at < notes->count; at += strlen((char *)notes->items + at) + 1)
        say("%s", (char *)notes->items + at);
    vec_free(&top->held_notes.buffer);
    return top_display_close(top->display, status, failure);
}

static bool check_privileges(const struct measurement_options *measuring, struct error *error)
{
    struct privileges privileges = privileges_read(measuring->open.host);
    if (measurement_target_kind(measuring) != TARGET_CPUS ||
        privileges_allow(&privileges, PARANOID_CPU_WIDE))
        return true;
    return fail(error,
                "watching whole CPUs takes root, CAP_PERFMON or kernel.perf_event_paranoid=0.\n"
                "Watch a process of your own with -p PID, or name a command.");
}

/* Threads' samples are set against their CPU time as they come, which overwrite rings do not allow.
 */
static bool follows_cpu_time(const struct measurement_options *measuring)
{
    vec_for_each (event, &measuring->events->all)
        if (event_is_clock(event) || event_is(event, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES))
            return measurement_target_kind(measuring) != TARGET_CPUS;
    return false;
}

static int watch(struct invocation *invocation, struct settings *settings)
{
    struct recorder_options recording = settings->recorder;
    struct recorder_options *recorder = &recording;
    struct stack_options *stacks = &recorder->sampling.stacks;
    settings->ranking.totals |= stacks->method > STACKS_NONE;
    /* The shortest callchain costs next to nothing, and has room for an interpreter's frames. */
    if (!stacks->method)
        *stacks = settings->ranking.totals
                      ? (struct stack_options){.method = STACKS_DWARF}
                      : (struct stack_options){.method = STACKS_FRAME_POINTERS, .limit = 1};

    struct top top = {
        .list = top_sink_of(settings->ranking, &settings->session, settings->forgets_at_once),
        .measured_at = monotonic_ns(),
        .showing = {.list = &top.list,
                    .entries = settings->entries,
                    .table_limit = settings->table_limit},
        .held_notes = output_to_memory()};
    struct notes notes = {.say = hold_note, .context = &top};
    struct error error;
    choose_browser(&top.showing.wants_screen, settings->stdio);

    recorder->measurement =
        measurement_options_for(invocation, &top.events, &settings->target, &settings->control);
    recorder->measurement.open.notes = &notes;
    recorder->command_line = invocation->command_line;
    recorder->sink = &top.list.sink;
    recorder->sampling.cpus = ranking_sorts_by(&settings->ranking, SORT_CPU);
    recorder->sampling.cgroups = ranking_sorts_by(&settings->ranking, SORT_CGROUP);
    recorder->sampling.omits_command_lines = true;
    recorder->counts_overwritten = recorder->embeds_names = true;
    recorder->triggers.first_interval_ns = MIN(FIRST_DELAY, recorder->triggers.interval_ns);
    recorder->on_progress = on_progress;
    recorder->on_finish = on_finish;
    recorder->context = &top;

    int failure = *invocation->arguments ? STATUS_OWN_FAILURE : STATUS_FAILURE;
    int status = failure;
    if (check_privileges(&recorder->measurement, &error) &&
        event_options_parse(&settings->events, usual_sampled_event(invocation, &recorder->sampling),
                            &invocation->host, &top.events, &error)) {
        recorder->sampling.overwrites =
            !settings->ranking.totals && !follows_cpu_time(&recorder->measurement);
        status = record_measurement(recorder, &error);
    }
    if (top.display)
        status = finish_display(&top, status, failure);
    if (*error.message)
        report_failure(&error, status);
    else if (*top.error.message)
        status = report_failure(&top.error, failure);
    top_sink_free(&top.list);
    event_list_free(&top.events);
    return status;
}

static const char *key_for_recordings(const struct ranking_options *ranking)
{
    return ranking_sorts_by(ranking, SORT_REGION)         ? "region"
           : ranking_sorts_by(ranking, SORT_COMMAND_LINE) ? "cmdline"
           : ranking_sorts_by(ranking, SORT_PARALLELISM)  ? "parallelism"
                                                          : NULL;
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.recorder.triggers.interval_ns = USUAL_DELAY,
                                .ranking = {.keys = {SORT_DSO, SORT_SYMBOL}, .key_count = 2},
                                .entries = USUAL_ENTRIES};
    int status;
    if (command_parse(invocation, &settings, &status)) {
        const char *key = key_for_recordings(&settings.ranking);
        status = key ? usage_error(invocation, "top cannot sort by %s; record and report can", key)
                     : watch(invocation, &settings);
    }
    measure_options_free(&settings.events, &settings.target, &settings.control);
    session_options_free(&settings.session);
    return status;
}

const struct command top_command = {
    .name = "top",
    .summary = "Watch where the time goes, live",
    .usage = "[OPTIONS] -p PID\n[OPTIONS] [--] COMMAND [ARGUMENTS]\n[OPTIONS]",
    .example = "uncork top -g -p 1234",
    .syntax =
        {(const struct option_group[]){{"View", options},
                                       {NULL, verbose_option_table},
                                       {"Events", event_option_table, FIELD(events)},
                                       {"Target", target_option_table, FIELD(target)},

                                       {0}},
         " --tui -f --count-filter -n "
         "--show-nr-samples --fields --children --percent-limit "
         "--hierarchy -b --branch-any -j --branch-filter -k --vmlinux -r --realtime "
         "-D --dump-symtab -H -M --disassembler-style -w --column-widths --addr2line "
         "--all-cgroups --asm-raw --branch-history --demangle-kernel --force --group-sort-idx "
         "--ignore-callees --ignore-vmlinux --kallsyms --max-stack --namespaces "
         "--num-thread-synthesize --objdump --percentage --prefix --prefix-strip "
         "--proc-map-timeout --raw-trace --show-on-off-events --show-total-period --source "
         "--stitch-lbr --switch-off --switch-on --sym-annotate ",
         .takes_command = true},
    .run = run,
};
