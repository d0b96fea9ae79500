#include "cli/stat_settings.h"

#include "base/text.h"
#include "cli/read_options.h"
#include "stat/metrics.h"

#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define CHOICE_PARSER(name, type, choice)                                \
    static bool name(void *field, const char *text, struct error *error) \
    {                                                                    \
        *(type *)field = choice;                                         \
        return true;                                                     \
    }
CHOICE_PARSER(per_cpu, enum aggregation, PER_CPU)
CHOICE_PARSER(per_core, enum aggregation, PER_CORE)
CHOICE_PARSER(per_die, enum aggregation, PER_DIE)
CHOICE_PARSER(per_socket, enum aggregation, PER_SOCKET)
CHOICE_PARSER(per_node, enum aggregation, PER_NODE)
CHOICE_PARSER(per_thread, enum aggregation, PER_THREAD)
CHOICE_PARSER(big_numbers_on, enum big_numbers, BIG_NUMBERS_ON)
CHOICE_PARSER(big_numbers_off, enum big_numbers, BIG_NUMBERS_OFF)

#define FIELD(member) offsetof(struct stat_settings, member)
#define CHOICE(letter, name, member, parser, help) \
    OPTION_WITH(VALUE_NONE, letter, name, NULL, member, parser, help)

static const struct option event_set_options[] = {
    CHOICE('d', "detailed", detail, parse_count_option, "add cache events; more with -dd and -ddd"),
    FLAG(0, "topdown", topdown, "show what the core's issue slots are spent on"),
    FLAG('n', "null", no_events, "count nothing, and only take the time"),
    {0},
};

static const struct option run_options[] = {
    OPTION('r', "repeat", "N", schedule.repeats, parse_int_option,
           "run N times and show mean and spread; 0 is until interrupted"),
    FLAG(0, "table", lists_runs, "with -r, list each run's time"),
    OPTION(0, "pre", "COMMAND", schedule.before, parse_text_option,
           "a shell command to run before each run"),
    OPTION(0, "post", "COMMAND", schedule.after, parse_text_option, "and one to run after each"),
    FLAG('S', "sync", schedule.sync, "call sync() before each run"),
    OPTION('I', "interval-print", "MS", schedule.interval_ms, parse_int_option,
           "print what was added every MS milliseconds"),
    OPTION(0, "interval-count", "N", schedule.interval_count, parse_int_option,
           "stop after N intervals"),
    FLAG(0, "interval-clear", clears_screen, "clear the screen before each interval"),
    FLAG(0, "summary", summary, "after the intervals, print the totals"),
    FLAG(0, "no-csv-summary", no_csv_summary, "with -x, do not start those lines with 'summary'"),
    OPTION(0, "timeout", "MS", schedule.timeout_ms, parse_int_option, "stop after MS milliseconds"),
    {0},
};

static const struct option region_options[] = {
    FLAG(0, "per-region", per_region, "calls, durations and counts for each region of the program"),
    OPTION(0, "region-fn", "SYMBOL", region_functions, parse_text_list_option,
           "the same, with each call of this function as a region"),
    {0},
};

static const struct option aggregation_options[] = {
    CHOICE('A', "no-aggr", table.aggregation, per_cpu, "a line for each CPU"),
    CHOICE(0, "per-core", table.aggregation, per_core, "for each core"),
    CHOICE(0, "per-die", table.aggregation, per_die, "for each die"),
    CHOICE(0, "per-socket", table.aggregation, per_socket, "for each socket"),
    CHOICE(0, "per-node", table.aggregation, per_node, "for each NUMA node"),
    CHOICE(0, "per-thread", table.aggregation, per_thread, "for each thread that was attached to"),
    FLAG(0, "percore-show-thread", table.core_sum_on_threads,
         "with -A, show a percore event's sum on each CPU of the core"),
    FLAG(0, "no-merge", table.unmerged, "a line for each PMU of a family"),
    FLAG(0, "no-scale", table.unscaled, "do not scale up multiplexed counts"),
    {0},
};

static const struct option format_options[] = {
    OPTION('x', "field-separator", "SEP", separator, parse_text_option, "print separated values"),
    FLAG('j', "json-output", json, "print a JSON object on each line"),
    FLAG(0, "metric-only", metrics_only, "print only the derived metrics"),
    CHOICE('B', "big-num", big_numbers, big_numbers_on, "separate thousands, in any locale"),
    CHOICE(0, "no-big-num", big_numbers, big_numbers_off, "do not, in any locale"),
    OPTION(0, "log-fd", "N", log_fd, parse_int_option, "print to descriptor N, not to stderr"),
    {.letter = 'v',
     .name = "verbose",
     .help = "show raw counts and notices; -vv shows attrs too",
     .parse = parse_verbose_option,
     .value = VALUE_NONE},
    FLAG(0, "quiet", quiet, "print nothing but errors"),
    {0},
};

static const struct option file_options[] = {
    OPTION('o', "output", "FILE", output, parse_text_option, "print to a file"),
    FLAG(0, "append", append, "keep what the file has"),
    {0},
};

static const struct option record_options[] = {
    OPTION('o', "output", "FILE", recording, parse_text_option,
           "where to store the counts (perf.data); - is stdout"),
    {0},
};

#define MEASURING_GROUPS                                                      \
    {"Events", event_option_table, FIELD(events)}, {NULL, event_set_options}, \
        {"Targets", target_option_table, FIELD(target)},                      \
        {"Control", control_option_table, FIELD(control)},                    \
    {                                                                         \
        "Runs", run_options                                                   \
    }
#define PRINTING_GROUPS                   \
    {"Aggregation", aggregation_options}, \
    {                                     \
        "Output", format_options          \
    }

// clang-format off
const struct option_group stat_option_groups[] = {
    MEASURING_GROUPS, {"Regions", region_options}, PRINTING_GROUPS, {NULL, file_options}, {0}};
const struct option_group stat_record_option_groups[] = {
    MEASURING_GROUPS, PRINTING_GROUPS, {NULL, record_options}, {0}};
const struct option_group stat_report_option_groups[] = {
    {"Input", input_option_table, FIELD(input)}, PRINTING_GROUPS, {NULL, file_options}, {0}};
// clang-format on

struct stat_settings stat_default_settings(void)
{
    return (struct stat_settings){.schedule.repeats = 1, .log_fd = -1};
}

static const char *format_contradiction(const struct stat_settings *settings)
{
    if (settings->separator && settings->json)
        return "give either -x or -j";
    if (settings->separator && !*settings->separator)
        return "-x needs a separator";
    if ((settings->separator || settings->json) && settings->big_numbers == BIG_NUMBERS_ON)
        return "-B is only for text, not for -x or -j";
    if (settings->output && settings->log_fd >= 0)
        return "give either -o or --log-fd";
    return NULL;
}

static const char *run_contradiction(const struct stat_settings *settings)
{
    enum target_kind kind = settings->kind;
    enum aggregation aggregation = settings->table.aggregation;
    if (settings->lists_runs && settings->schedule.repeats < 2)
        return "--table needs -r with 2 or more runs";
    if (settings->schedule.interval_count && !settings->schedule.interval_ms)
        return "--interval-count needs -I";
    if (settings->schedule.repeats != 1 && (settings->recording || settings->control.wait_on))
        return "-r cannot be used with 'stat record' or --wait-on";
    if (settings->recording && (settings->no_events || settings->target.cgroups.count))
        return "'stat record' cannot store a run with -n or -G";
    if (settings->per_region &&
        (settings->schedule.interval_ms || settings->metrics_only || aggregation != PER_NOTHING))
        return "--per-region and --region-fn exclude -I, --metric-only and other aggregations";
    if (settings->per_region && !settings->region_functions.count && kind != TARGET_COMMAND)
        return "--per-region needs a command to start, without -p, -t, -u, -w, -a or -C";
    if (aggregation == PER_THREAD && (kind == TARGET_COMMAND || kind == TARGET_CPUS))
        return "--per-thread needs -p, -t, -u, -w or -a";
    if (aggregation != PER_NOTHING && aggregation != PER_THREAD && kind != TARGET_CPUS)
        return "a line for each CPU, core, die, socket or node needs -a or -C";
    return NULL;
}

bool stat_settings_check(struct stat_settings *settings, bool has_command, struct error *error)
{
    struct target_options *target = &settings->target;
    if (settings->table.aggregation == PER_THREAD && target->all_cpus && !target->cpus.count &&
        target_kind_of(target, has_command) == TARGET_CPUS) {
        target->all_cpus = false;
        target->has_uid = true;
        target->uid = ANY_USER;
    }
    settings->kind =
        settings->control.wait_on ? TARGET_PROCESSES : target_kind_of(target, has_command);
    settings->per_region |= settings->region_functions.count > 0;
    const char *contradiction = run_contradiction(settings);
    return contradiction ? fail(error, "%s", contradiction) : stat_check_format(settings, error);
}

bool stat_check_format(struct stat_settings *settings, struct error *error)
{
    settings->metrics_only |= settings->topdown && !settings->events.words.count;
    settings->table.scope_by_scope = settings->metrics_only;
    const char *contradiction = format_contradiction(settings);
    return !contradiction || fail(error, "%s", contradiction);
}

bool stat_choose_events(const struct stat_settings *settings, const struct host *host,
                        struct event_list *events, struct error *error)
{
    static const char *const details[] = {
        "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses",
        ("L1-icache-loads,L1-icache-load-misses,dTLB-loads,dTLB-load-misses,"
         "iTLB-loads,iTLB-load-misses"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    if (settings->no_events)
        return true;
    char *defaults = xasprintf("%s-clock,context-switches,cpu-migrations,page-faults,cycles,"
                               "instructions,branches,branch-misses",
                               settings->kind == TARGET_CPUS ? "cpu" : "task");
    bool valid = event_options_parse(&settings->events, settings->topdown ? NULL : defaults, host,
                                     events, error);
    free(defaults);
    for (size_t i = 0; valid && i < MIN((size_t)settings->detail, COUNT_OF(details)); i++)
        valid = event_options_add_implicit(&settings->events, details[i], host, events, error);
    if (!valid || !settings->topdown)
        return valid;

    char *topdown = topdown_events(host);
    valid = topdown ? event_options_add_implicit(&settings->events, topdown, host, events, error)
                    : fail(error,
                           "--topdown needs the PMU's topdown events, and this machine has none");
    free(topdown);
    return valid;
}

/* Loading a locale is a twentieth of a short run, and C.UTF-8 writes numbers as C does. */
static bool has_plain_numbers(void)
{
    static const char *const variables[] = {"LC_ALL", "LC_NUMERIC", "LANG"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *name = getenv(variables[i]);
        if (name && *name)
            return starts_with(name, "C.");
    }
    return true;
}

static void choose_number_style(enum big_numbers big_numbers, struct stat_printer *printer)
{
    locale_t locale = has_plain_numbers() ? NULL : newlocale(LC_NUMERIC_MASK, "", NULL);
    if (locale) {
        snprintf(printer->thousands, sizeof printer->thousands, "%s",
                 nl_langinfo_l(THOUSEP, locale));
        snprintf(printer->decimal_point, sizeof printer->decimal_point, "%s",
                 nl_langinfo_l(RADIXCHAR, locale));
        freelocale(locale);
    }
    if (big_numbers == BIG_NUMBERS_OFF)
        printer->thousands[0] = '\0';
    else if (big_numbers == BIG_NUMBERS_ON && !*printer->thousands)
        printer->thousands[0] = *printer->decimal_point == ',' ? '.' : ',';
}

static bool open_output(const struct stat_settings *settings, struct output *out,
                        struct error *error)
{
    if (settings->log_fd >= 0) {
        *out = output_to_fd(settings->log_fd, "the descriptor of --log-fd");
        return (fcntl(out->fd, F_GETFD) == 0 &&
                (fcntl(out->fd, F_GETFL) & O_ACCMODE) != O_RDONLY) ||
               fail(error, "--log-fd: descriptor %d is not open for writing", out->fd);
    }
    *out = output_to_fd(STDERR_FILENO, "standard error");
    if (!settings->output || text_equal(settings->output, "-"))
        return true;
    if (!output_open(out, settings->output, settings->append, error))
        return false;
    char date[32];
    if (!settings->json && !settings->quiet && ctime_r(&(time_t){time(NULL)}, date))
        put_format(out, "# started on %s\n", date);
    return true;
}

bool stat_open_printer(const struct stat_settings *settings, struct output *out,
                       struct stat_printer *printer, struct error *error)
{
    const char *separator = settings->separator;
    *printer = (struct stat_printer){
        .out = out,
        .format = settings->json ? STAT_JSON
                  : separator    ? STAT_CSV
                                 : STAT_TEXT,
        .separator = separator && text_equal(separator, "\\t") ? "\t" : separator,
        .metrics_only = settings->metrics_only,
        .hides_zeros =
            settings->table.aggregation == PER_THREAD && settings->target.uid == ANY_USER,
        .shows_spread = settings->schedule.repeats > 1 && !settings->schedule.interval_ms,
        .lists_runs = settings->lists_runs,
        .clears_screen = settings->clears_screen,
        .marks_summary = settings->summary && !settings->no_csv_summary,
    };
    if (printer->format == STAT_TEXT)
        choose_number_style(settings->big_numbers, printer);
    return open_output(settings, out, error);
}
