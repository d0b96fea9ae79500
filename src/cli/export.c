#include "base/text.h"
#include "cli/commands.h"
#include "cli/exporting.h"
#include "formats/folded.h"
#include "formats/svg.h"

#include <unistd.h>

struct format {
    const char *name;
    const char *endings;    /* of file names, between spaces */
    history_printer *print; /* NULL for those that are drawn from a flame */
    bool has_lines, has_labels;
    bool is_own_view; /* other tools get the names that perf would give them */
};

static const struct format formats[] = {
    {"folded", ".folded .collapsed"},
    {"svg", ".svg", .is_own_view = true},
    {"html", ".html .htm", print_page, .has_lines = true, .has_labels = true, .is_own_view = true},
    {"pprof", ".pprof .pb.gz .prof", print_pprof, .has_lines = true, .has_labels = true},
    {"firefox", ".firefox.json", print_firefox, .has_lines = true},
    {"speedscope", ".speedscope.json .speedscope", print_speedscope, .has_lines = true},
    {"trace", ".trace.json .trace", print_chrome_trace},
    {"jsonl", ".jsonl .ndjson", print_jsonl, .has_labels = true},
    {"csv", ".csv", print_csv, .has_labels = true},
};

struct settings {
    struct session_options session;
    struct export_job job;
    const struct format *format;
};

static bool parse_format(void *field, const char *text, struct error *error)
{
    error_set(error, 0, "there is no format '%s'. There are:", text);
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        error_append(error, " %s", format->name);
        if (text_equal(text, format->name)) {
            *(const struct format **)field = format;
            return true;
        }
    }
    return false;
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION(0, "format", "NAME", format, parse_format,
           "`html`, `svg`, `folded`, `pprof`, `firefox`, `speedscope`, `trace`, `jsonl` or `csv`\n"
           "(default: what the name of -o ends in, or else folded)"),
    OPTION('o', "output", "FILE", job.path, parse_text_option,
           "write there, not to standard output"),
    {0},
};

/* NULL if the name asks for JSON without saying which. */
static const struct format *format_of_path(const char *path)
{
    size_t length = strlen(path);
    for (const struct format *format = formats; format < formats + COUNT_OF(formats); format++) {
        for (const char *ending = format->endings; *ending; ending += strspn(ending, " ")) {
            size_t size = strcspn(ending, " ");
            if (length >= size && strncasecmp(path + length - size, ending, size) == 0)
                return format;
            ending += size;
        }
    }
    return ends_with(path, ".json") ? NULL : formats;
}

static bool names_a_picture(const char *path)
{
    static const char *const endings[] = {".png", ".jpg", ".jpeg", ".gif", ".webp", ".pdf"};
    const char *ending = strrchr(path, '.') ?: "";
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (strcasecmp(ending, endings[i]) == 0)
            return true;
    return false;
}

static bool show_flame(struct output *out, struct session *session, const void *context,
                       struct error *error)
{
    const struct format *format = context;
    struct flame flame;
    if (text_equal(format->name, "svg")) {
        flame_build(&flame, session);
        print_svg(out, &flame, base_name(session->source->name));
    } else {
        flame_build_folded(&flame, session);
        print_folded(out, &flame);
    }
    if (!flame.event_name)
        note_no_samples(session);
    flame_free(&flame);
    return true;
}

static int export(struct invocation *invocation, struct settings *settings)
{
    struct export_job *job = &settings->job;
    const struct format *format = settings->format ?: format_of_path(job->path ?: "");
    if (!format)
        return usage_error(invocation, "say which JSON: --format firefox, speedscope or trace");
    if (!settings->format && job->path && names_a_picture(job->path))
        return usage_error(invocation,
                           "uncork draws only SVG and HTML: end the name in .svg or .html");
    if (!format->has_labels && (job->options.labels.count || job->options.host))
        return usage_error(invocation, "%s has no place for labels; html, pprof, jsonl and csv do",
                           format->name);
    if (format->print == print_pprof && !job->path && isatty(STDOUT_FILENO))
        return usage_error(invocation, "pprof is not text: name a file with -o");
    settings->session.source.symbols.everyday_names = format->is_own_view;
    if (!format->print)
        return show_session(&settings->session, job->path, show_flame, format);
    job->print = format->print;
    settings->session.source.symbols.lines = format->has_lines;
    return export_history(&settings->session, job);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.session.source.symbols.inlines = true};
    int status;
    if (parse_merging_command(invocation, &settings, &settings.session, &status))
        status = export(invocation, &settings);
    session_options_free(&settings.session);
    export_job_free(&settings.job);
    return status;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a recording as a page, a flame graph, or for other tools",
    .usage = "[--format NAME] [-o FILE] [OPTIONS]",
    .example = "uncork export -o profile.html\n"
               "uncork export -i web1.data -i web2.data -o both.svg\n"
               "uncork export --format jsonl --label service=web",
    .syntax = {(const struct option_group[]){{"Output", options},
                                             {NULL, export_option_table, FIELD(job.options)},
                                             READING_OPTION_GROUPS(struct settings),
                                             {0}}},
    .run = run,
};
