#include "base/clock.h"
#include "base/secrets.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/measure_options.h"
#include "compare/rounds.h"
#include "report/comparison.h"

#include <stdio.h>
#include <unistd.h>

#define DEFAULT_EVENTS "page-faults,context-switches,cycles,instructions,branch-misses"

static const struct format {
    const char *name, *extension;
    void (*print)(struct output *out, const struct comparison *comparison);
} formats[] = {
    {"text", ".txt", print_comparison_text},
    {"json", ".json", print_comparison_json},
    {"markdown", ".md", print_comparison_markdown},
};

struct settings {
    struct comparison comparison;
    struct round_options rounds;
    struct trial_options trial;
    struct event_options events;
    const struct format *format;
    const char *path;
};

static bool parse_format(void *field, const char *text, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        if (text_equal(text, formats[i].name) || text_equal(text, formats[i].extension + 1)) {
            *(const struct format **)field = &formats[i];
            return true;
        }
    }
    return fail(error, "'%s' is none of text, json and markdown", text);
}

static bool parse_json(void *field, const char *text, struct error *error)
{
    return parse_format(field, "json", error);
}

/* Returns what follows the number, or NULL if there is none. */
static const char *take_number(const char *text, double *number)
{
    size_t length = strspn(text, "0123456789.");
    char *digits = xstrndup(text, length);
    bool is_valid = parse_decimal(digits, number);
    free(digits);
    return is_valid ? text + length : NULL;
}

static bool parse_budget(void *field, const char *text, struct error *error)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"h", 3600}};
    double number;
    const char *suffix = take_number(text, &number);
    for (size_t i = 0; suffix && number > 0 && number < 1e6 && i < COUNT_OF(units); i++) {
        if (text_equal(suffix, units[i].suffix)) {
            *(uint64_t *)field = (uint64_t)(number * units[i].seconds * NS_PER_S);
            return true;
        }
    }
    return fail(error, "'%s' is not a time such as 30, 500ms or 2m", text);
}

/* A bare 0.05 could mean 5% as well as 0.05%. */
static bool parse_limit(void *field, const char *text, struct error *error)
{
    struct comparison *comparison = field;
    double percent;
    const char *suffix = take_number(text, &percent);
    if (!suffix || !(text_equal(suffix, "%") || (!*suffix && (percent >= 1 || percent == 0))))
        return fail(error, "'%s' is not a percentage such as 5%%", text);
    comparison->has_limit = true;
    comparison->limit = percent / 100;
    return true;
}

static bool parse_region_function(void *field, const char *text, struct error *error)
{
    struct trial_options *trial = field;
    trial->region = text;
    trial->region_is_function = true;
    return true;
}

static bool parse_rounds(void *field, const char *text, struct error *error)
{
    return parse_positive_option(field, text, error) &&
           (*(uint64_t *)field >= LEAST_ROUNDS ||
            fail(error, "an interval needs at least %d runs", LEAST_ROUNDS));
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option run_options[] = {
    OPTION(0, "budget", "TIME", rounds.budget_ns, parse_budget,
           "stop by then even if the result is unclear (default: 10s)"),
    OPTION('r', "runs", "N", rounds.rounds, parse_rounds, "run each command exactly N times"),
    OPTION(0, "region", "NAME", trial.region, parse_text_option,
           "compare only the time in this region; -e adds its counts"),
    OPTION(0, "region-fn", "SYMBOL", trial, parse_region_function,
           "the same, for the calls of this function"),
    OPTION(0, "warmup", "N", rounds.warm_ups, parse_int_option,
           "first run each N times, untimed (default: 1)"),
    OPTION(0, "pre", "COMMAND", trial.before, parse_text_option,
           "run this before each run, untimed"),
    FLAG(0, "show-output", trial.show_output, "pass the commands' output on to standard error"),
    {0},
};

static const struct option result_options[] = {
    OPTION(0, "fail-above", "N%", comparison, parse_limit,
           "exit with 1 if a later command is clearly slower\nthan the first by more than this"),
    OPTION(0, "format", "NAME", format, parse_format,
           "`text`, `json` or `markdown` (default: by the name of -o, else text)"),
    OPTION_WITH(VALUE_NONE, 'j', "json", NULL, format, parse_json, "the same as --format json"),
    OPTION('o', "output", "FILE", path, parse_text_option, "write there, not to standard output"),
    {0},
};

static void show_progress(const struct comparison *comparison)
{
    dprintf(STDERR_FILENO, "\r%zu runs of each in %.1f s\033[K", comparison->rounds,
            comparison->seconds);
}

static const struct format *format_for(const struct settings *settings)
{
    for (size_t i = 0; !settings->format && settings->path && i < COUNT_OF(formats); i++)
        if (ends_with(settings->path, formats[i].extension))
            return &formats[i];
    return settings->format ?: formats;
}

/* A failed write is uncork's own failure, and must not read as a slowdown. */
static int measure_and_print(struct settings *settings, struct output *out)
{
    struct comparison *comparison = &settings->comparison;
    struct trials trials;
    struct error error;
    if (is_live_terminal(STDERR_FILENO) && !settings->trial.show_output)
        settings->rounds.on_round = show_progress;
    bool measured = trials_open(&trials, &settings->trial, &error) &&
                    rounds_run(comparison, &trials, &settings->rounds, &error);
    if (settings->rounds.on_round)
        dprintf(STDERR_FILENO, "\r\033[K");
    if (measured)
        format_for(settings)->print(out, comparison);
    else
        say("%s", error.message);
    int status = trials.signal                          ? STATUS_SIGNAL_BASE + trials.signal
                 : !measured                            ? STATUS_OWN_FAILURE
                 : comparison_exceeds_limit(comparison) ? STATUS_FAILURE
                                                        : STATUS_OK;
    /* A log that shows only the status would not tell why the job failed. */
    if (status == STATUS_FAILURE && settings->path)
        say("the slowdown is above the limit of %g%%; %s has the figures", 100 * comparison->limit,
            settings->path);
    trials_close(&trials);
    return output_close(out, &error) ? status : report_failure(&error, STATUS_OWN_FAILURE);
}

static int compare(struct invocation *invocation, struct settings *settings)
{
    struct comparison *comparison = &settings->comparison;
    for (char **command = invocation->arguments; *command; command++) {
        if (!(*command)[strspn(*command, " \t\r\n")])
            return usage_error(invocation, "command %zu is empty",
                               comparison->contenders.count + 1);
        char *masked = mask_secrets(*command, NULL);
        vec_push(&comparison->contenders,
                 (struct contender){.command = *command,
                                    .label = arena_strdup(&comparison->arena, masked)});
        free(masked);
    }
    if (comparison->contenders.count < 2)
        return usage_error(invocation, "give at least two commands, each in quotes; "
                                       "'uncork stat -r N' times a single one");
    struct error error;
    struct output out;
    /* Reading counters at each mark takes microseconds, which would blur a short region. */
    comparison->region = settings->trial.region;
    if (!event_options_parse(&settings->events, comparison->region ? NULL : DEFAULT_EVENTS,
                             &invocation->host, settings->trial.events, &error))
        return report_failure(&error, error.code ? STATUS_OWN_FAILURE : STATUS_USAGE);
    if (!output_open(&out, settings->path, false, &error))
        return report_failure(&error, STATUS_OWN_FAILURE);
    return measure_and_print(settings, &out);
}

static int run(struct invocation *invocation)
{
    struct event_list events = {0};
    struct settings settings = {
        .rounds = {.warm_ups = 1, .budget_ns = 10 * NS_PER_S},
        .trial = {.events = &events,
                  .inheritance = &invocation->inheritance,
                  .host = &invocation->host,
                  .notes = &notes_to_stderr},
    };
    int status;
    if (command_parse(invocation, &settings, &status))
        status = compare(invocation, &settings);
    comparison_free(&settings.comparison);
    event_list_free(&events);
    vec_free(&settings.events.words);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "Run commands in turn, and tell whether their times really differ",
    .usage = "[OPTIONS] 'COMMAND A' 'COMMAND B' ...",
    .example = "uncork compare './old input.txt' './new input.txt'\n"
               "uncork compare --fail-above 5% -o result.md ./old ./new",
    .syntax = {(const struct option_group[]){{"Runs", run_options},
                                             {"Counters", event_option_table, FIELD(events)},
                                             {"Result", result_options},
                                             {0}}},
    .run = run,
};
