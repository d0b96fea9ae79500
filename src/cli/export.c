#include "base/text.h"
#include "cli/commands.h"
#include "cli/read_options.h"
#include "export/folded.h"
#include "export/svg.h"

enum format { FORMAT_UNSAID, FORMAT_FOLDED, FORMAT_SVG };

struct settings {
    struct session_options session;
    enum format format;
    const char *path;
};

static bool parse_format(void *field, const char *text, struct error *error)
{
    enum format *format = field;
    *format = text_equal(text, "svg") ? FORMAT_SVG : FORMAT_FOLDED;
    return *format == FORMAT_SVG || text_equal(text, "folded") ||
           fail(error, "'%s' is neither folded nor svg", text);
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION(0, "format", "NAME", format, parse_format,
           "folded, or svg for a flame graph (default: svg for FILE.svg, else folded)"),
    OPTION('o', "output", "FILE", path, parse_text_option, "write there, not to standard output"),
    {0},
};

static bool show(struct output *out, struct session *session, const void *context,
                 struct error *error)
{
    const struct settings *settings = context;
    struct flame flame;
    flame_build(&flame, session);
    if (settings->format == FORMAT_SVG)
        print_svg(out, &flame, base_name(session->name));
    else
        print_folded(out, &flame);
    if (!flame.event_name)
        note_no_samples(session);
    flame_free(&flame);
    return true;
}

static int run(struct invocation *invocation)
{
    struct settings settings = {.session.symbols.inlines = true};
    int status;
    if (parse_merging_command(invocation, &settings, &settings.session, &status)) {
        if (settings.format == FORMAT_UNSAID && settings.path && ends_with(settings.path, ".svg"))
            settings.format = FORMAT_SVG;
        status = show_session(&settings.session, settings.path, show, &settings);
    }
    session_options_free(&settings.session);
    return status;
}

const struct command export_command = {
    .name = "export",
    .summary = "Write a recording as a flame graph or as folded stacks",
    .usage = "--format folded|svg [OPTIONS]",
    .example = "uncork export --format svg -o flame.svg",
    .syntax = {(const struct option_group[]){
        {"Output", options}, READING_OPTION_GROUPS(struct settings), {0}}},
    .run = run,
};
