#include "report/report.h"

#include "base/escape.h"
#include "base/text.h"
#include "cli/browser_choice.h"
#include "cli/commands.h"
#include "cli/read_options.h"
#include "cli/tree_option.h"
#include "report/description.h"
#include "report/quality.h"
#include "report/script/dump.h"
#include "report/summary/waits.h"
#include "report/thread_lists.h"
#include "tui/browser.h"

#include <unistd.h>

struct settings {
    struct session_options session;
    struct report_options report;
    bool header, header_only, stats, dump, quality, waits, tasks, thread_counts;
    bool as_text, as_browser;
};

static bool parse_inverted(void *field, const char *text, struct error *error)
{
    *(enum tree_order *)field = TREE_CALLER;
    return true;
}

static bool parse_limit(void *field, const char *text, struct error *error)
{
    struct report_options *report = field;
    if (!parse_percent_option(&report->least_percent, text, error))
        return false;
    report->tree.least_percent = report->least_percent;
    return true;
}

static bool parse_percentage(void *field, const char *text, struct error *error)
{
    *(bool *)field = text_equal(text, "relative");
    return *(bool *)field || text_equal(text, "absolute") ||
           fail(error, "'%s' is neither relative nor absolute", text);
}

static bool parse_separator(void *field, const char *text, struct error *error)
{
    *(const char **)field = text;
    return (*text && !strchr(text, '.')) ||
           fail(error, "a separator cannot be empty or hold a dot");
}

static bool parse_columns(void *field, const char *text, struct error *error)
{
    return column_list_parse(field, text, error);
}

static bool parse_widths(void *field, const char *text, struct error *error)
{
    return column_widths_parse(field, text, error);
}

static bool parse_parent(void *field, const char *text, struct error *error)
{
    return parent_pattern_check(text, error) && parse_text_option(field, text, error);
}

#define FIELD(member) offsetof(struct settings, member)
static const struct option options[] = {
    OPTION(
        's', "sort", "KEY,...", report.columns.sort, parse_columns,
        "`comm`, `pid`, `tid`, `tgid`, `dso`, `sym`, `srcline`, `srcfile`, `cpu`,\n`region`, `cgroup`, `parent`, `cmdline`, `parallelism`\n(default: comm,dso,sym)"),
    OPTION(
        'F', "fields", "NAME,...", report.columns.fields, parse_columns,
        "the columns: keys, `overhead`, `overhead_children`, `overhead_sys`,\n`overhead_us`, `latency`, `sample`, `period`; + adds to the usual ones"),
    FLAG(0, "latency", report.columns.by_latency,
         "rank by what is serial; the same as --weight latency"),
    FLAG('H', "hierarchy", report.as_hierarchy, "nest the rows, with a level for each key"),
    OPTION('p', "parent", "REGEX", report.ranking.parent.pattern, parse_parent,
           "also sort by the function in each stack that matches"),
    FLAG('x', "exclude-other", report.ranking.parent.is_required, "only stacks that have one"),
    FLAG('U', "hide-unresolved", session.hides_unresolved, "leave out code without a name"),
    FLAG(0, "full-source-path", report.ranking.full_paths, "show source files with their folders"),
    FLAG_OFF(0, "no-children", report.ranking.totals, "only self time, without that of callees"),
    OPTION_WITH(
        VALUE_IF_PRESENT, 'g', "call-graph", "STYLE,...", report.tree, parse_tree_option,
        "`graph`, `fractal`, `flat`, `folded` or `none`; `caller` or `callee`; a least percentage"),
    OPTION_WITH(VALUE_NONE, 'G', "inverted", NULL, report.tree.order, parse_inverted,
                "the same as -g caller"),
    FLAG('n', "show-nr-samples", report.columns.show_samples, "add a column of sample counts"),
    FLAG(0, "show-total-period", report.columns.show_period, "add a column of periods"),
    OPTION('t', "field-separator", "SEP", report.separator, parse_separator,
           "put this between columns"),
    OPTION('w', "column-widths", "N,...", report.columns.widths, parse_widths,
           "give columns these widths; 0 fits the content"),
    OPTION(0, "percent-limit", "N", report, parse_limit, "leave out what is below N percent"),
    OPTION(0, "percentage", "HOW", report.relative, parse_percentage,
           "`absolute`: shares of all samples (default); `relative`: of the filtered ones"),
    FLAG(0, "group", report.ranking.all_as_group, "show events side by side"),
    FLAG('q', "quiet", report.quiet, "print no headings"),
    FLAG(0, "header", header, "first describe the recording"),
    FLAG(0, "header-only", header_only, "only describe the recording"),
    FLAG(0, "quality", quality, "list truncated stacks and missing names by binary, with remedies"),
    FLAG(0, "waits", waits,
         "rank the waits of --off-cpu by function and reason, and who caused them"),
    FLAG(0, "tasks", tasks, "list the threads, each under the one that started it"),
    FLAG('T', "threads", thread_counts, "add each thread's counts, from record -s"),
    FLAG(0, "stats", stats, "count the records of each type"),
    FLAG('D', "dump-raw-trace", dump, "print every record as it is stored"),
    FLAG(0, "stdio", as_text, "print text, also on a terminal"),
    FLAG(0, "tui", as_browser, "open the browser, which is the default on a terminal"),
    {0},
};

/* As in perf, a column that a filter leaves only one value for becomes a heading. A level of a
 * hierarchy stays as well. */
static void fold_column(struct output *out, struct report_options *report, enum sort_key key,
                        const struct interner *allowed, const char *title)
{
    struct ranking_options *ranking = &report->ranking;
    if (allowed->values.count != 1 || ranking->key_count == 1 || !ranking_sorts_by(ranking, key) ||
        (ranking->totals && key != SORT_COMM))
        return;
    size_t kept = 0;
    for (size_t i = 0; i < ranking->key_count; i++)
        if (ranking->keys[i] != key || report->as_hierarchy)
            ranking->keys[kept++] = ranking->keys[i];
    ranking->key_count = kept;
    if (report->quiet)
        return;
    put_format(out, "# %s: ", title);
    put_name(out, interned(allowed, 0), 0);
    put_char(out, '\n');
}

static bool has_command_lines(const struct session *session)
{
    vec_for_each (origin, &session->source->origins)
        if ((*origin)->processes && (*origin)->processes->has_lines)
            return true;
    return false;
}

static void show_tables(struct output *out, struct session *session,
                        const struct report_options *report, bool with_thread_counts)
{
    struct thread_counts counts = {0};
    if (with_thread_counts)
        thread_counts_listen(&counts, session);
    if (!print_report(out, session, report))
        note_no_samples(session);
    if (ranking_sorts_by(&report->ranking, SORT_COMMAND_LINE) && !has_command_lines(session))
        say("%s has no command lines, so processes go by their names", session->source->name);
    if (with_thread_counts && !print_thread_counts(out, &counts, session))
        say("%s has no counts of threads. With record -s, each that the command starts leaves them "
            "when it ends.",
            session->source->name);
}

static bool show_waits(struct output *out, struct session *session, double least_percent,
                       struct error *error)
{
    struct history history;
    history_build(&history, session);
    bool has_waits = print_waits(out, &history, least_percent);
    history_free(&history);
    if (!has_waits && coverage_of(session->source).waits)
        say("no thread has waited");
    return has_waits || coverage_of(session->source).waits ||
           fail(error, "%s has no waits: record with --off-cpu", session->source->name);
}

static bool show(struct output *out, struct session *session, const void *context,
                 struct error *error)
{
    const struct settings *settings = context;
    struct report_options report = settings->report;
    bool has_stacks = false;
    bool has_cpus = false;
    vec_for_each (event, &session->source->metadata->events) {
        has_stacks |= attr_has_stacks(&(*event)->attr);
        has_cpus |= !!((*event)->attr.sample_type & PERF_SAMPLE_CPU);
        report.ranking.groups |= (*event)->group_size > 1;
    }
    if (ranking_sorts_by(&report.ranking, SORT_CPU) && !has_cpus)
        return fail(error, "the samples do not tell their CPU: record with --sample-cpu");
    if (ranking_sorts_by(&report.ranking, SORT_PARALLELISM) &&
        !session_check_parallelism(session, error))
        return false;
    report.ranking.all_as_group &= !report.ranking.groups;
    report.ranking.totals &= has_stacks;
    report.ranking.trees = has_stacks && report.tree.style != TREE_NONE;
    report.ranking.parent.from_outside =
        report.tree.order ? report.tree.order == TREE_CALLER : report.ranking.totals;

    if (settings->as_browser) {
        report.ranking.trees = has_stacks;
        enum browse_result result = browse_report(session, &report, error);
        if (result == BROWSE_NO_SAMPLES)
            note_no_samples(session);
        return result != BROWSE_FAILED;
    }
    if (settings->header || settings->header_only)
        print_header(out, session->source->metadata);
    if (settings->header_only)
        return true;
    if (settings->tasks) {
        print_task_tree(out, session);
        return true;
    }
    if (settings->waits)
        return show_waits(out, session, report.least_percent, error);
    fold_column(out, &report, SORT_COMM, &session->filter.comms, "comm");
    fold_column(out, &report, SORT_DSO, &session->filter.dsos, "dso");
    if (!settings->quality)
        show_tables(out, session, &report, settings->thread_counts);
    else if (!print_quality(out, session))
        note_no_samples(session);
    return true;
}

static void show_records(struct output *out, struct reader *reader, const void *context)
{
    print_record_counts(out, reader, ((const struct settings *)context)->dump);
}

static bool needs_text(const struct settings *settings)
{
    const struct report_options *report = &settings->report;
    bool has_widths = false;
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        has_widths |= report->columns.widths[i] != 0;
    return settings->as_text || settings->quality || settings->waits || settings->header ||
           settings->header_only || settings->tasks || settings->thread_counts ||
           report->as_hierarchy || report->columns.fields.count || has_widths ||
           !report->ranking.key_count || report->separator || report->quiet ||
           report->ranking.all_as_group || report->tree.style == TREE_FLAT ||
           report->tree.style == TREE_FOLDED;
}

/* The option, the weight and the column each imply the others. */
static bool settle_latency(struct settings *settings)
{
    struct column_choice *columns = &settings->report.columns;
    struct weight_choice *weight = &settings->session.weight;
    bool is_wanted = columns->by_latency || columns_need_latency(columns);
    if (is_wanted && !weight->is_given)
        *weight = (struct weight_choice){.is_given = true, .value = VALUE_LATENCY};
    columns->by_latency = weight->is_given && weight->value == VALUE_LATENCY;
    return columns->by_latency || !is_wanted;
}

static int report(struct settings *settings)
{
    struct ranking_options *ranking = &settings->report.ranking;
    struct symbol_options *symbols = &settings->session.source.symbols;
    if (settings->session.more_paths.count &&
        (settings->stats || settings->dump || settings->header || settings->header_only ||
         settings->tasks || settings->thread_counts)) {
        say("--header, --stats, --tasks, -T and -D describe one recording: give just one -i");
        return STATUS_USAGE;
    }
    if (settings->report.as_hierarchy && settings->report.columns.fields.count) {
        say("give either --hierarchy or --fields");
        return STATUS_USAGE;
    }
    if (!settle_latency(settings)) {
        say("give either --latency or another --weight");
        return STATUS_USAGE;
    }
    if (settings->waits && settings->session.weight.is_given) {
        say("--waits adds up time, so it takes no --weight");
        return STATUS_USAGE;
    }
    columns_set_keys(&settings->report.columns, ranking);
    ranking->totals &= !settings->report.as_hierarchy;
    if (settings->stats || settings->dump) {
        settings->session.source.input.as_stored = true;
        return show_reader(&settings->session.source.input, show_records, settings);
    }
    symbols->lines =
        ranking_sorts_by(ranking, SORT_SOURCE_LINE) || ranking_sorts_by(ranking, SORT_SOURCE_FILE);
    if (!choose_browser(&settings->as_browser, needs_text(settings)))
        return STATUS_FAILURE;
    symbols->everyday_names = settings->as_browser || settings->waits;
    symbols->lines |= settings->waits; /* the files tell whose code it is */
    /* A merge keeps only the lines that were asked for, and annotating needs them. */
    symbols->lines |= settings->as_browser && settings->session.more_paths.count;
    symbols->inlines &= ranking->totals || settings->report.tree.style != TREE_NONE ||
                        settings->session.filter.symbols.count || ranking->parent.pattern;
    settings->report.is_verbose = verbosity();
    settings->report.colour = wants_colour(STDOUT_FILENO);
    return show_session(&settings->session, NULL, show, settings);
}

static int run(struct invocation *invocation)
{
    struct settings settings = {
        .session.source.symbols.inlines = true,
        .report.ranking.totals = true,
        .report.tree.least_percent = 0.5,
    };
    int status;
    if (parse_merging_command(invocation, &settings, &settings.session, &status))
        status = report(&settings);
    session_options_free(&settings.session);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show where a recording's time went",
    .usage = "[OPTIONS]",
    .example = "uncork report --no-children --sort dso,sym --percent-limit 1",
    .syntax = {(const struct option_group[]){
                   {"Output", options}, READING_OPTION_GROUPS(struct settings), {0}},
               " --gtk --stdio2 -b --branch-stack --branch-history "
               "--mmaps --mem-mode "
               "--symbol-filter --showcpuutilization -I "
               "--show-info --itrace --raw-trace --socket-filter --time-quantum --total-cycles "
               "--stitch-lbr --ignore-callees -m --modules -M "
               "--disassembler-style --addr2line --asm-raw --disable-order --group-sort-idx --ns "
               "--objdump --percent-type --prefix --prefix-strip --pretty --samples "
               "--show-cpu-utilization --show-on-off-events --show-ref-call-graph --skip-empty "
               "--source --stdio-color --switch-off --switch-on "},
    .run = run,
};
