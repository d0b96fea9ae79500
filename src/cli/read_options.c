#include "cli/read_options.h"

#include "base/text.h"
#include "cli/pager.h"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static bool parse_only_input(void *field, const char *text, struct error *error)
{
    return *(const char **)field ? fail(error, "this command reads just one recording")
                                 : parse_text_option(field, text, error);
}

static bool parse_input(void *field, const char *text, struct error *error)
{
    struct session_options *session = field;
    if (!session->source.input.path)
        return parse_text_option(&session->source.input.path, text, error);
    return parse_text_list_option(&session->more_paths, text, error);
}

#define FIELD(member) offsetof(struct reader_options, member)
const struct option input_option_table[] = {
    OPTION('i', "input", "FILE", path, parse_only_input,
           "the recording: a file, a folder or - (default: piped input, or perf.data)"),
    FLAG('f', "force", trust_owner, "read a file that belongs to another user"),
    {0},
};
#undef FIELD

static bool parse_weight(void *field, const char *text, struct error *error)
{
    return weight_choice_parse(field, text, error);
}

#define FIELD(member) offsetof(struct session_options, member)
const struct option inputs_option_table[] = {
    {'i', "input", "FILE",
     "a recording, the text of script, folded stacks, or -; several are merged\n(default: piped input, or perf.data)",
     parse_input},
    FLAG('f', "force", source.input.trust_owner, "read a file that belongs to another user"),
    {0},
};

const struct option symbol_option_table[] = {
    FLAG_OFF(0, "no-inline", source.symbols.inlines, "leave out inlined calls"),
    FLAG(0, "no-demangle", source.symbols.keep_mangled, "show names as the linker has them"),
    FLAG(0, "native", source.symbols.keep_interpreter,
         "also show the machine code that runs Python, Java or JavaScript"),
    OPTION(0, "max-stack", "N", max_stack, parse_int_option, "keep the innermost N frames"),
    OPTION(
        0, "weight", "WHAT", weight, parse_weight,
        "what a sample counts for: `samples`, `period`, or `time` in\nmicroseconds, running and waiting (the default after --off-cpu);\n"
        "after --off-cpu, `blame`: the waiting that it caused, by holding a lock;\n"
        "after --latency, `latency`: the period over the number of running threads;\n"
        "after --heap, the bytes that are `live` at the end (default) or at the\n"
        "`peak`, those `allocated`, or the number of `allocations`"),
    OPTION(0, "symfs", "FOLDER", source.symfs, parse_text_option,
           "look for binaries under this folder"),
    OPTION(0, "kallsyms", "FILE", source.symbols.kallsyms, parse_text_option,
           "a copy of the recorded machine's /proc/kallsyms"),
    OPTION('k', "vmlinux", "FILE", source.symbols.vmlinux, parse_text_option,
           "the recorded kernel, with its symbols"),
    ACCEPTED(0, "no-itrace", VALUE_NONE),
    ACCEPTED(0, "ignore-vmlinux", VALUE_NONE),
    ACCEPTED(0, "demangle-kernel", VALUE_NONE),
    {0},
};
#undef FIELD

#define FIELD(member) offsetof(struct filter_options, member)
const struct option origin_filter_option_table[] = {
    OPTION(0, "pid", "PID,...", pids, parse_text_list_option, "only these processes"),
    OPTION(0, "tid", "TID,...", tids, parse_text_list_option, "only these threads"),
    OPTION('C', "cpu", "LIST", cpus, parse_text_option, "only these CPUs, as in 0-3,8"),
    OPTION(0, "event", "NAME,...", events, parse_text_list_option, "only these events"),
    {0},
};

const struct option filter_option_table[] = {
    OPTION('c', "comms", "NAME,...", comms, parse_text_list_option, "only threads of these names"),
    OPTION('d', "dsos", "NAME,...", dsos, parse_text_list_option, "only samples in these binaries"),
    OPTION('S', "symbols", "NAME,...", symbols, parse_text_list_option,
           "only samples in these functions; file://PATH lists names"),
    OPTION(0, "region", "NAME,...", regions, parse_text_list_option,
           "only samples within these regions"),
    OPTION(0, "time", "START,STOP", times, parse_text_option,
           "only these seconds, or a share such as 10%/2 or 20%-50%"),
    FLAG(0, "samples-only", samples_only, "leave out [kernel] and [unsampled], as perf does"),
    {0},
};
#undef FIELD

static const char *usual_input(void)
{
    struct stat status;
    if (fstat(STDIN_FILENO, &status) < 0 || !S_ISFIFO(status.st_mode))
        return "perf.data";
    /* cron and other launchers leave an empty pipe there. */
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&input, 1, 0) <= 0 || input.revents != POLLHUP || access("perf.data", F_OK) < 0)
        return "-";
    say("standard input is an empty pipe, so perf.data is read");
    return "perf.data";
}

bool complete_input(struct invocation *invocation, struct reader_options *input, int *status)
{
    if (*invocation->arguments) {
        *status = usage_error(invocation, "unexpected '%s'; a recording is named with -i",
                              *invocation->arguments);
        return false;
    }
    input->path = input->path ?: usual_input();
    input->notes = notes_to_stderr;
    return true;
}

bool parse_reading_command(struct invocation *invocation, void *settings,
                           struct reader_options *input, int *status)
{
    return command_parse(invocation, settings, status) && complete_input(invocation, input, status);
}

bool parse_merging_command(struct invocation *invocation, void *settings,
                           struct session_options *session, int *status)
{
    if (!command_parse(invocation, settings, status))
        return false;
    for (; session->source.input.path && *invocation->arguments; invocation->arguments++)
        vec_push(&session->more_paths, *invocation->arguments);
    return complete_input(invocation, &session->source.input, status);
}

void note_no_samples(const struct session *session)
{
    const char *name = session->source->name;
    if (session->heap.origin && !session->filter.hides_samples)
        say("no sampled block of %s counts under this weight; try --weight peak or allocated",
            name);
    else if (session->source->tally.samples)
        say("no sample of %s passes the filters", name);
    else
        say("%s has no samples. Record for longer, or at a higher rate (-F).", name);
}

bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static int view_session(struct session *session, const char *path, session_view *view,
                        const void *settings)
{
    struct error error;
    struct output out;
    bool is_input = is_same_file(path, session->options.source.input.path);
    vec_for_each (input, &session->options.more_paths)
        is_input |= is_same_file(path, *input);
    if (is_input) {
        say("%s is the recording itself: give another name with -o", path);
        return STATUS_USAGE;
    }
    if (!output_open(&out, path, false, &error))
        return report_failure(&error, STATUS_FAILURE);
    pager_attach(&out);
    bool shown = view(&out, session, settings, &error);
    int status = finish_output(&out, STATUS_OK);
    const struct interner *notices = &session->source->metadata->notices;
    for (uint32_t i = 0; i < notices->values.count; i++)
        say(NOTICE_PREFIX "%s", (const char *)interned(notices, i));
    if (status == STATUS_OK && !(shown && session_check(session, &error)))
        return report_failure(&error, STATUS_FAILURE);
    return status;
}

int show_session(const struct session_options *options, const char *path, session_view *view,
                 const void *settings)
{
    struct session session;
    struct error error;
    prepare_to_read();
    int status = session_open(&session, options, &error)
                     ? view_session(&session, path, view, settings)
                     : report_failure(&error, STATUS_FAILURE);
    session_close(&session);
    return status;
}

int show_reader(const struct reader_options *options, reader_view *view, const void *settings)
{
    struct error error;
    prepare_to_read();
    struct reader *reader = reader_open(options, &error);
    if (!reader)
        return report_failure(&error, STATUS_FAILURE);
    struct output out = paged_output();
    view(&out, reader, settings);
    int status = finish_output(&out, STATUS_OK);
    if (status == STATUS_OK && !reader_check(reader, &error))
        status = report_failure(&error, STATUS_FAILURE);
    reader_close(reader);
    return status;
}
