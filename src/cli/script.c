#include "report/script/script.h"

#include "cli/commands.h"
#include "cli/read_options.h"
#include "report/description.h"

struct settings {
    struct session_options session;
    struct script_options script;
    bool header, header_only;
};

static bool parse_fields(void *field, const char *text, struct error *error)
{
    return field_choice_parse(field, text, error);
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION('F', "fields", "[TYPE:]LIST", script.fields, parse_fields,
           "what to print, as in comm,tid,ip,sym; +NAME and -NAME change the default"),
    FLAG('G', "hide-call-graph", script.hide_stacks, "a line for each sample, without its stack"),
    FLAG(0, "full-source-path", script.full_paths, "show source files with their folders"),
    FLAG(0, "ns", script.nanoseconds, "times in nanoseconds"),
    FLAG(0, "reltime", script.time_from_start, "times since the first sample"),
    FLAG(0, "deltatime", script.time_from_last, "times since the sample before"),
    FLAG(0, "header", header, "first describe the recording"),
    FLAG(0, "header-only", header_only, "only describe the recording"),
    FLAG(0, "show-task-events", script.show_tasks, "also print forks, names and exits"),
    FLAG(0, "show-mmap-events", script.show_maps, "also print mappings"),
    FLAG(0, "show-switch-events", script.show_switches, "also print context switches"),
    FLAG(0, "show-namespace-events", script.show_namespaces, "also print namespaces"),
    FLAG(0, "show-cgroup-events", script.show_cgroups, "also print cgroups"),
    FLAG(0, "show-lost-events", script.show_losses, "also print where records were lost"),
    FLAG(0, "show-round-events", script.show_rounds, "also print the ends of rounds"),
    FLAG(0, "show-bpf-events", script.show_kernel_symbols, "also print loads of BPF programs"),
    FLAG(0, "show-text-poke-events", script.show_text_pokes, "also print changes to kernel code"),
    {0},
};

static bool show(struct output *out, struct session *session, const void *context,
                 struct error *error)
{
    const struct settings *settings = context;
    if (!field_choice_check(&settings->script.fields, session->source->metadata, error))
        return false;
    if (settings->header || settings->header_only)
        print_header(out, session->source->metadata);
    return settings->header_only || print_script(out, session, &settings->script, error);
}

/* Nothing is added up here, so inputs need no merging, and keep their maps and formats. */
static int show_each(const struct settings *settings)
{
    struct session_options one = settings->session;
    one.more_paths = (text_vec){0};
    one.keeps_freed = !one.weight.is_given;
    int status = show_session(&one, NULL, show, settings);
    vec_for_each (path, &settings->session.more_paths) {
        one.source.input.path = *path;
        status = status ?: show_session(&one, NULL, show, settings);
    }
    return status;
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.session.source.symbols.inlines = true};
    int status;
    if (parse_merging_command(invocation, &settings, &settings.session, &status)) {
        settings.session.source.symbols.lines =
            field_choice_adds(&settings.script.fields, FIELD_SOURCE_LINE);
        if (settings.script.hide_stacks && !settings.session.filter.symbols.count)
            settings.session.source.symbols.inlines = false;
        status = show_each(&settings);
    }
    session_options_free(&settings.session);
    return status;
}

const struct command script_command = {
    .name = "script",
    .summary = "Print each sample of a recording",
    .usage = "[OPTIONS]",
    .example = "uncork script -G -F comm,tid,time,ip,sym",
    .syntax = {(const struct option_group[]){
                   {"Output", options}, READING_OPTION_GROUPS(struct settings), {0}},
               " -s --script -g --gen-script -l --list -L --Latency -D --dump-raw-trace -a "
               "--all-cpus --itrace --call-trace --call-ret-trace --insn-trace --xed --dlfilter "
               "--per-event-dump --show-kernel-path -I --show-info "
               "--stitch-lbr --addr-range --switch-on --switch-off --graph-function --max-blocks "
               "--debug-mode --addr2line --dlarg --dump-unsorted-raw-trace "
               "--guest-code --guestkallsyms --guestmodules --guestmount --guestvmlinux "
               "--list-dlfilters --show-on-off-events --stop-bt "},
    .run = run,
};
