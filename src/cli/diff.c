#include "report/diff.h"

#include "base/text.h"
#include "cli/commands.h"
#include "cli/pager.h"
#include "cli/read_options.h"
#include "formats/page_comparison.h"
#include "session/folded_source.h"
#include "session/merge.h"

#include <errno.h>
#include <sys/stat.h>

static void print_diff_html(struct output *out, const struct difference *difference,
                            const struct diff_options *options)
{
    print_comparison_page(out, difference, &options->changes, options->least_percent,
                          &options->warnings);
}

static const struct format {
    const char *name, *extension;
    void (*print)(struct output *out, const struct difference *difference,
                  const struct diff_options *options);
} formats[] = {
    {"text", ".txt", print_diff_text},
    {"svg", ".svg", print_diff_svg},
    {"html", ".html", print_diff_html},
};

struct settings {
    struct session_options session; /* first, so that --by gets all the settings */
    text_vec inputs[SIDE_COUNT];
    text_vec further; /* each is compared with the old side too */
    struct diff_options diff;
    const struct format *format;
    const char *path;
    bool is_by_share; /* as it is anyway, except for heaps */
};

static bool parse_format(void *field, const char *text, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_equal(text, formats[i].name)) {
            *(const struct format **)field = &formats[i];
            return true;
        }
    }
    return fail(error, "'%s' is none of text, svg and html", text);
}

static bool parse_basis(void *field, const char *text, struct error *error)
{
    struct settings *settings = field;
    settings->diff.changes.is_absolute = text_equal(text, "time");
    settings->is_by_share = text_equal(text, "share");
    return settings->diff.changes.is_absolute || settings->is_by_share ||
           fail(error, "'%s' is neither share nor time", text);
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION(0, "by", "WHAT", session, parse_basis,
           "`share` of each recording (default), or absolute `time`;\n"
           "for an event that is no clock its count, which is the default for heaps"),
    FLAG(0, "absolute", diff.changes.is_absolute, "the same as --by time"),
    FLAG(0, "children", diff.changes.totals, "count each function with its callees"),
    OPTION(0, "percent-limit", "N", diff.least_percent, parse_percent_option,
           "leave out functions below N percent in both"),
    OPTION(0, "format", "NAME", format, parse_format,
           "`text`, `svg` or `html` (default: by the name of -o, else text)"),
    OPTION('o', "output", "FILE", path, parse_text_option, "write there, not to standard output"),
    FLAG('q', "quiet", diff.quiet, "print no headings"),
    ACCEPTED(0, "stdio", VALUE_NONE),
    {0},
};

static const struct option input_options[] = {
    OPTION(0, "old", "FILE", inputs[SIDE_OLD], parse_text_list_option,
           "in place of OLD; several are merged"),
    OPTION(0, "new", "FILE", inputs[SIDE_NEW], parse_text_list_option, "in place of NEW, likewise"),
    FLAG('f', "force", session.source.input.trust_owner,
         "read a file that belongs to another user"),
    {0},
};

/* Where the messages about one side go. */
struct side_notes {
    const char *name; /* NULL if the messages name their inputs themselves */
    struct interner *warnings;
};

static void say_and_keep(void *context, const char *message)
{
    const struct side_notes *side = context;
    char *text = !side->name || strstr(message, side->name)
                     ? xstrdup(message)
                     : xasprintf("%s: %s", side->name, message);
    if (!is_interned(side->warnings, text, strlen(text)))
        note(&notes_to_stderr, "%s", text);
    intern_text(side->warnings, text);
    free(text);
}

static bool open_side(struct session *session, const text_vec *inputs, struct side_notes *notes,
                      const struct settings *settings, struct error *error)
{
    struct session_options own = settings->session;
    own.source.input.path = inputs->items[0];
    notes->name = inputs->count > 1 ? NULL : inputs->items[0];
    own.source.input.notes = (struct notes){.say = say_and_keep, .context = notes};
    own.more_paths = (text_vec){.items = inputs->items + 1, .count = inputs->count - 1};
    if (session_open(session, &own, error))
        return true;
    if (error->code == ENOENT) {
        /* The reader's advice is about -i. */
        *strchrnul(error->message, '\n') = '\0';
        error_append(error, "\nName two recordings: uncork diff OLD NEW");
    }
    return false;
}

static void say_what_is_left_out(const struct session *session, struct coverage common)
{
    const char *name = session->source->name;
    const struct notes *notes = &session->source->notes;
    struct coverage own = coverage_of(session->source);
    if (!session->source->origins.items[0]->metadata)
        return;
    if (own.heap && !common.heap)
        say("only %s has a heap, so that is left out", name);
    if (own.waits && !common.waits)
        note(notes, "only %s has waits, so they are left out", name);
    if (own.kernel_time && !common.kernel_time)
        note(notes, "only %s has measured the kernel, so its time there is left out", name);
    else if (own.kernel_stacks && !common.kernel_stacks)
        note(notes, "only %s has stacks in the kernel, so all time there is compared as [kernel]",
             name);
    if (own.unsampled_time && !common.unsampled_time)
        note(notes, "only %s accounts for CPU time without samples, so [unsampled] is left out",
             name);
}

static bool read_side(struct difference *difference, enum side side, struct session *session,
                      struct error *error)
{
    bool ok = difference_read(difference, side, session, error);
    struct error damage;
    return session_check(session, &damage) ? ok : fail(error, "%s", damage.message);
}

/* One side of one difference. */
struct reading {
    struct session session;
    struct side_notes notes;
};

/* The old side is read once for each new one. All are compared in what all have measured. */
static bool read_sides(struct difference *differences, size_t count, struct settings *settings,
                       struct error *error)
{
    struct reading *readings = xcalloc(count * SIDE_COUNT, sizeof *readings);
    source_vec sources = {0};
    struct coverage common = {0};
    bool ok = true;
    prepare_to_read();
    for (size_t i = 0; ok && i < count * SIDE_COUNT; i++) {
        enum side side = i % SIDE_COUNT;
        text_vec inputs = settings->inputs[side];
        if (side == SIDE_NEW && i > SIDE_NEW)
            inputs = (text_vec){.items = &settings->further.items[i / SIDE_COUNT - 1], .count = 1};
        readings[i].notes.warnings = &settings->diff.warnings;
        ok = open_side(&readings[i].session, &inputs, &readings[i].notes, settings, error);
        struct coverage own = ok ? coverage_of(readings[i].session.source) : common;
        common = i ? coverage_in_common(common, own) : own;
        vec_push(&sources, readings[i].session.source);
    }
    if (ok)
        folded_share_scale(sources.items, sources.count);
    vec_free(&sources);
    for (size_t i = 0; i < count * SIDE_COUNT; i++) {
        struct session *session = &readings[i].session;
        session->coverage = &common;
        if (ok)
            say_what_is_left_out(session, common);
        ok = ok && read_side(&differences[i / SIDE_COUNT], i % SIDE_COUNT, session, error);
        session_close(session);
    }
    free(readings);
    return ok;
}

static bool check_comparable(const struct difference *difference, struct diff_options *diff,
                             struct error *error)
{
    const struct difference_side *old = &difference->sides[SIDE_OLD];
    const struct difference_side *new = &difference->sides[SIDE_NEW];
    if (difference_is_of_one_unit(difference))
        return true;
    if (diff->changes.is_absolute)
        return fail(error, "%s has %s and %s has %s, so only their shares can be compared",
                    old->name, old->event, new->name, new->event);
    struct side_notes both = {.warnings = &diff->warnings};
    note(&(struct notes){.say = say_and_keep, .context = &both},
         "warning: comparing shares of %s with shares of %s; --event chooses what to compare",
         old->event, new->event);
    return true;
}

static const struct format *choose_format(const struct settings *settings)
{
    const struct format *format = settings->format;
    for (size_t i = 0; !format && settings->path && i < COUNT_OF(formats); i++)
        format = ends_with(settings->path, formats[i].extension) ? &formats[i] : NULL;
    return format ?: formats;
}

static int write_differences(const struct difference *differences, size_t count,
                             struct settings *settings)
{
    struct output out;
    struct error error;
    if (!output_open(&out, settings->path, false, &error))
        return report_failure(&error, STATUS_FAILURE);
    settings->diff.colour = wants_colour(out.fd);
    settings->diff.columns = terminal_columns(out.fd);
    pager_attach(&out);
    if (count > 1)
        print_diff_of_several(&out, differences, count, &settings->diff);
    else
        choose_format(settings)->print(&out, differences, &settings->diff);
    return finish_output(&out, STATUS_OK);
}

static int compare_inputs(struct settings *settings)
{
    size_t count = 1 + settings->further.count;
    struct difference *differences = xcalloc(count, sizeof *differences);
    struct error error;
    bool ok = read_sides(differences, count, settings, &error);
    if (ok && differences->sides[SIDE_OLD].is_heap && differences->sides[SIDE_NEW].is_heap)
        settings->diff.changes.is_absolute |= !settings->is_by_share;
    for (size_t i = 0; ok && i < count; i++)
        ok = check_comparable(&differences[i], &settings->diff, &error);
    int status = ok ? write_differences(differences, count, settings)
                    : report_failure(&error, STATUS_FAILURE);
    for (size_t i = 0; i < count; i++)
        difference_free(&differences[i]);
    free(differences);
    return status;
}

static bool can_be_read_again(const text_vec *paths)
{
    struct stat status;
    vec_for_each (path, paths)
        if (text_equal(*path, "-") || (stat(*path, &status) == 0 && S_ISFIFO(status.st_mode)))
            return false;
    return true;
}

static int diff(struct invocation *invocation, struct settings *settings)
{
    char **words = invocation->arguments;
    text_vec *inputs = settings->inputs;
    /* As in perf: with one name that is the old one, and with none it is the last but one. */
    if (!inputs[SIDE_OLD].count)
        vec_push(&inputs[SIDE_OLD], *words ? *words++ : "perf.data.old");
    if (!inputs[SIDE_NEW].count)
        vec_push(&inputs[SIDE_NEW], *words ? *words++ : "perf.data");
    while (*words)
        vec_push(&settings->further, *words++);
    if (settings->further.count && choose_format(settings) != formats)
        return usage_error(invocation, "a graph shows two sides; --old and --new merge several");
    if (settings->further.count && !can_be_read_again(&inputs[SIDE_OLD]))
        return usage_error(invocation, "of three or more inputs, the first cannot be a pipe");
    const text_vec *lists[] = {&inputs[SIDE_OLD], &inputs[SIDE_NEW], &settings->further};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        vec_for_each (input, lists[i])
            if (is_same_file(*input, settings->path))
                return usage_error(invocation, "%s is an input: give another name with -o", *input);
    return compare_inputs(settings);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {
        .session.source.symbols = {.inlines = true, .everyday_names = true}};
    int status;
    if (command_parse(invocation, &settings, &status))
        status = diff(invocation, &settings);
    vec_free(&settings.inputs[SIDE_OLD]);
    vec_free(&settings.inputs[SIDE_NEW]);
    vec_free(&settings.further);
    interner_free(&settings.diff.warnings);
    session_options_free(&settings.session);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "Show which functions changed between recordings",
    .usage = "[OPTIONS] [OLD [NEW...]]",
    .example = "uncork diff before.data after.data\n"
               "uncork diff --by time -o change.html before.data after.data",
    .syntax = {(const struct option_group[]){
                   {"Output", options},
                   {"Input", input_options},
                   {"Names", symbol_option_table, FIELD(session)},
                   {"Filters", origin_filter_option_table, FIELD(session.filter)},
                   {NULL, filter_option_table, FIELD(session.filter)},
                   {0}},
               " -b --baseline-only --compute -F --formula -p --period -s --sort -t "
               "--field-separator --order --percentage --stream --cycles-hist -m --modules -v "
               "--verbose -D --dump-raw-trace "},
    .run = run,
};
