#include "base/text.h"
#include "cli/browser_choice.h"
#include "cli/commands.h"
#include "cli/read_options.h"
#include "profile/builder.h"
#include "profile/sites.h"
#include "report/annotation.h"
#include "tui/annotation.h"

#include <unistd.h>

#define WARNINGS_OF_A_KIND 3

struct settings {
    struct session_options session;
    struct annotate_options annotate;
    struct annotation_style style;
    const char *symbol;
    double least_percent;
    bool as_text, as_browser;
};

static bool parse_syntax(void *field, const char *text, struct error *error)
{
    *(bool *)field = text_equal(text, "intel");
    return *(bool *)field || text_equal(text, "att") ||
           fail(error, "'%s' is neither att nor intel", text);
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION('s', "symbol", "NAME", symbol, parse_text_option, "the same as SYMBOL"),
    FLAG(0, "stdio", as_text, "print text, also on a terminal"),
    FLAG(0, "stdio2", as_text, NULL),
    FLAG(0, "tui", as_browser, "open the browser, which is the default on a terminal"),
    FLAG('n', "show-nr-samples", style.show_samples, "show counts of samples, not percentages"),
    OPTION(0, "percent-limit", "N", least_percent, parse_percent_option,
           "leave out functions below N percent"),
    FLAG(0, "no-source", annotate.hide_source, "show only the instructions"),
    OPTION('M', "disassembler-style", "STYLE", annotate.intel_syntax, parse_syntax,
           "`att` (default) or `intel`"),
    OPTION(0, "prefix", "FOLDER", annotate.sources.prefix, parse_text_option,
           "look for source files under this folder"),
    OPTION(0, "prefix-strip", "N", annotate.sources.strip, parse_int_option,
           "first take N folders off the start of their paths"),
    ACCEPTED('l', "print-line", VALUE_NONE),
    {0},
};

struct selection {
    sampled_function_vec functions;
    const char *event;
    struct weight whole;
};

static bool fail_to_find(const struct profile *profile, struct session *session, const char *symbol,
                         struct error *error)
{
    if (!symbol)
        return fail(error, "%s has no samples in a function with a name", session->source->name);
    struct suggestion suggestion = {.typed = symbol};
    const char *longer = NULL;
    vec_for_each (bucket, &profile->buckets) {
        const char *name = site_of_leaf(profile, bucket->leaf).function;
        /* A row such as [kernel] has that very name, but no code. */
        if (!name || text_equal(name, symbol))
            continue;
        suggestion_offer(&suggestion, name);
        longer = longer || !strstr(name, symbol) ? longer : name;
    }
    error_set(error, 0, "%s has no samples in the code of '%s'; ", session->source->name, symbol);
    if (longer || suggestion.best)
        error_append(error, "did you mean '%s'?", longer ?: suggestion.best);
    else
        error_append(error, "'uncork report --no-children' lists the functions that have some");
    return false;
}

static void drop_light_functions(struct selection *selection, double least_percent)
{
    sampled_function_vec *functions = &selection->functions;
    double least = least_percent / 100 * (double)selection->whole.value;
    for (; functions->count && (double)vec_last(functions).weight.value < least; functions->count--)
        vec_free(&vec_last(functions).hits);
}

/* Takes the first event that has samples there. */
static bool select_functions(struct selection *selection, const struct profile *profile,
                             struct session *session, const struct settings *settings,
                             struct error *error)
{
    vec_for_each (event, &session->source->metadata->events) {
        const char *name = session_value_type(session, (*event)->index).name;
        struct function_query query = {.event = (*event)->index, .name = settings->symbol};
        sampled_function_vec found = sampled_functions_find(profile, &query);
        if (found.count && !selection->event) {
            *selection = (struct selection){
                .functions = found, .event = name, .whole = profile->events.items[query.event].all};
            continue;
        }
        if (found.count)
            say("showing only the samples of %s; --event chooses another, such as %s",
                selection->event, name);
        sampled_functions_free(&found);
    }
    if (!selection->event)
        return fail_to_find(profile, session, settings->symbol, error);
    drop_light_functions(selection, settings->least_percent);
    return selection->functions.count || fail(error, "no function reaches the --percent-limit");
}

/* Nearly every recording has some functions of the system whose code or source is not at hand. */
static void say_warnings(struct interner *by_kind)
{
    size_t said = 0;
    size_t left_out = 0;
    for (enum warning_kind kind = 0; kind < WARNING_KIND_COUNT; kind++) {
        bool may_mislead = kind == WARNING_NEWER_SOURCE;
        for (uint32_t i = 0; i < by_kind[kind].values.count; i++) {
            if (!verbosity() && (may_mislead ? i >= WARNINGS_OF_A_KIND : said > 0)) {
                left_out++;
                continue;
            }
            say("warning: %s", (const char *)interned(&by_kind[kind], i));
            said++;
        }
        interner_free(&by_kind[kind]);
    }
    if (left_out)
        say("and %zu more about other functions or sources, which -v lists", left_out);
}

/* Fails if there was nothing to show but titles. */
static bool print_annotations(struct output *out, struct annotator *annotator,
                              const struct selection *selection,
                              const struct annotation_style *style, struct error *error)
{
    struct interner warnings[WARNING_KIND_COUNT] = {0};
    bool has_lines = false;
    vec_for_each (function, &selection->functions) {
        struct annotation annotation;
        annotation_build(&annotation, annotator, function);
        print_annotation(out, &annotation, selection->event, selection->whole, style);
        has_lines |= annotation.lines.count || annotation.hot_lines.count;
        vec_for_each (warning, &annotation.warnings)
            intern_text_id(&warnings[warning->kind], warning->text);
        annotation_free(&annotation);
    }
    output_flush(out);
    say_warnings(warnings);
    return has_lines || fail(error, "there are neither instructions nor source lines to show");
}

static bool present(struct output *out, struct annotator *annotator,
                    const struct selection *selection, const struct settings *settings,
                    struct error *error)
{
    if (!settings->as_browser)
        return print_annotations(out, annotator, selection, &settings->style, error);
    struct terminal *terminal = terminal_open(settings->style.colour, error);
    if (!terminal)
        return false;
    browse_annotations(terminal, annotator, &selection->functions, selection->event,
                       selection->whole);
    terminal_close(terminal);
    return true;
}

static bool show(struct output *out, struct session *session, const void *context,
                 struct error *error)
{
    const struct settings *settings = context;
    struct profile profile;
    struct selection selection = {0};
    struct annotator annotator = {.session = session, .options = settings->annotate};
    profile_build(&profile, session, &(struct profile_options){.interpreted_stacks = true});
    bool shown = select_functions(&selection, &profile, session, settings, error) &&
                 present(out, &annotator, &selection, settings, error);
    /* A missing binary may be why the function was not found. */
    struct error damage;
    if (!shown && !session_check(session, &damage))
        *error = damage;
    annotator_close(&annotator);
    sampled_functions_free(&selection.functions);
    profile_free(&profile);
    return shown;
}

static int annotate(struct invocation *invocation, struct settings *settings)
{
    int status;
    if (!settings->symbol && *invocation->arguments)
        settings->symbol = *invocation->arguments++;
    if (!complete_input(invocation, &settings->session.source.input, &status))
        return status;
    if (!choose_browser(&settings->as_browser, settings->as_text))
        return STATUS_FAILURE;
    settings->session.source.symbols.lines = settings->session.more_paths.count;
    settings->style.colour = wants_colour(STDOUT_FILENO);
    return show_session(&settings->session, NULL, show, settings);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {
        .session.source.symbols = {.inlines = true, .everyday_names = true}};
    int status;
    if (command_parse(invocation, &settings, &status))
        status = annotate(invocation, &settings);
    session_options_free(&settings.session);
    return status;
}

const struct command annotate_command = {
    .name = "annotate",
    .summary = "Show a function's source and instructions, each with its share",
    .usage = "[OPTIONS] [SYMBOL]",
    .example = "uncork annotate --stdio parse_line",
    .syntax = {(const struct option_group[]){
                   {"Output", options}, READING_OPTION_GROUPS(struct settings), {0}},
               " --gtk --asm-raw --objdump --group --percent-type --show-total-period -m "
               "--modules -P --full-paths --skip-missing --stdio-color --data-type "
               "-q --quiet -D --dump-raw-trace --addr2line --insn-stat --itrace --skip-empty "
               "--type-stat "},
    .run = run,
};
