#include "report/report.h"

#include "base/escape.h"

#include <inttypes.h>
#include <stdio.h>

#define PERCENT_WIDTH 8
#define NUMBER_WIDTH 12
#define HOT_PERCENT 5.0
#define WARM_PERCENT 0.5

enum measure { MEASURE_TOTAL, MEASURE_SELF, MEASURE_SAMPLES, MEASURE_PERIOD, MEASURE_COUNT };

/* The table of one event, or of one group. */
struct table {
    struct output *out;
    const struct report_options *options;
    const struct ranking *ranking;
    const struct event_weight *weights;
    const struct event_totals *totals;
    struct recorded_event *const *events;
    uint32_t event_count;
    const struct row *rows;
    size_t row_count;
    int widths[SORT_KEY_COUNT];
    /* The long tail of a table repeats its shares, and formatting one is slow. */
    struct share {
        double percent;
        char text[32];
    } last_shares[MEASURE_SELF + 1];
};

static uint64_t whole_of(const struct table *table, uint32_t event)
{
    const struct event_totals *totals = &table->totals[event];
    return table->options->relative ? totals->chosen.value : totals->all.value;
}

static double percent_of(const struct table *table, uint32_t event, struct weight weight)
{
    return 100.0 * (double)weight.value / (double)MAX(whole_of(table, event), 1);
}

static bool shows(const struct table *table, enum measure measure)
{
    const struct report_options *options = table->options;
    return (bool[]){options->ranking.totals, true, options->show_samples,
                    options->show_period}[measure];
}

static int width_of(enum measure measure)
{
    return measure <= MEASURE_SELF ? PERCENT_WIDTH : NUMBER_WIDTH;
}

static void put_title(const struct table *table)
{
    struct output *out = table->out;
    struct weight sum = {0};
    for (uint32_t i = 0; i < table->event_count; i++)
        weight_add(&sum, table->options->relative ? table->totals[i].chosen : table->totals[i].all);
    const char *unit = " KMG";
    for (; sum.samples > 1000 && unit[1]; unit++)
        sum.samples /= 1000;

    bool is_group = table->event_count > 1;
    put_format(out, "# Samples: %" PRIu64 "%c of event%s '", sum.samples, *unit,
               is_group ? "s" : "");
    if (is_group) {
        put_name(out, table->events[0]->group_name ?: "anon group", 0);
        put_text(out, " { ");
    }
    for (uint32_t i = 0; i < table->event_count; i++) {
        put_text(out, i ? ", " : "");
        put_name(out, table->weights[i].type.name, 0);
    }
    put_format(out, "%s'\n# Event count (approx.): %" PRIu64 "\n#\n", is_group ? " }" : "",
               sum.value);
}

static void put_heading_line(const struct table *table, bool as_dots)
{
    const struct ranking_options *ranking = &table->options->ranking;
    const char *headings[] = {"Children", ranking->totals ? "Self" : "Overhead", "Samples",
                              "Period"};
    const char *gap = "# ";
    for (size_t i = 0; i < MEASURE_COUNT + ranking->key_count; i++) {
        bool is_key = i >= MEASURE_COUNT;
        if (!is_key && !shows(table, i))
            continue;
        int width =
            is_key ? table->widths[i - MEASURE_COUNT] : width_of(i) * (int)table->event_count;
        put_text(table->out, gap);
        if (as_dots)
            put_repeated(table->out, '.', width);
        else if (is_key)
            put_padded(table->out, sort_key_heading(ranking->keys[i - MEASURE_COUNT]), -width);
        else
            put_padded(table->out, headings[i], width);
        gap = table->options->separator ?: "  ";
    }
    put_char(table->out, '\n');
}

static const char *format_share(struct share *last, double percent)
{
    if (!*last->text || last->percent != percent)
        snprintf(last->text, sizeof last->text, " %.2f%%", last->percent = percent);
    return last->text;
}

static void put_measure(struct table *table, const struct row *row, enum measure measure,
                        uint32_t event)
{
    const struct row_weights *weights = &row->weights[event];
    double percent =
        percent_of(table, event, measure == MEASURE_TOTAL ? weights->total : weights->self);
    char number[32];
    const char *text = number;
    if (measure <= MEASURE_SELF)
        text = format_share(&table->last_shares[measure], percent);
    else
        snprintf(number, sizeof number, " %" PRIu64,
                 measure == MEASURE_SAMPLES ? weights->self.samples : weights->self.value);

    bool coloured = table->options->colour && measure <= MEASURE_SELF && percent > WARM_PERCENT;
    if (coloured)
        put_text(table->out, percent >= HOT_PERCENT ? "\033[31m" : "\033[32m");
    put_padded(table->out, text,
               table->options->separator ? -width_of(measure) : width_of(measure));
    if (coloured)
        put_text(table->out, "\033[m");
}

/* As in perf, a separator within a name becomes dots, so that the fields can still be split. */
static void put_separated_name(struct output *out, const char *name, int width,
                               const char *separator)
{
    char *copy = xstrdup(name);
    for (char *at = copy; (at = strstr(at, separator)); at += strlen(separator))
        memset(at, '.', strlen(separator));
    put_name(out, copy, width);
    free(copy);
}

static void put_row(struct table *table, const struct row *row)
{
    const char *separator = table->options->separator;
    const char *gap = separator ? "" : "  ";
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (!shows(table, measure))
            continue;
        put_text(table->out, gap);
        for (uint32_t event = 0; event < table->event_count; event++)
            put_measure(table, row, measure, event);
        gap = separator ?: gap;
    }
    for (size_t i = 0, count = table->options->ranking.key_count; i < count; i++) {
        int width = i + 1 < count ? -table->widths[i] : 0;
        put_text(table->out, gap);
        if (separator)
            put_separated_name(table->out, row->cells[i], width, separator);
        else
            put_name(table->out, row->cells[i], width);
    }
    put_char(table->out, '\n');
}

static void measure_columns(struct table *table)
{
    const struct ranking_options *ranking = &table->options->ranking;
    for (size_t key = 0; key < ranking->key_count; key++)
        table->widths[key] = (int)strlen(sort_key_heading(ranking->keys[key]));
    for (size_t i = 0; i < table->row_count; i++) {
        const struct row *row = &table->rows[i];
        for (size_t key = 0; key < ranking->key_count; key++) {
            int width = name_width(row->cells[key]);
            table->widths[key] = MAX(table->widths[key], width);
        }
    }
}

static void print_table(struct table *table)
{
    const struct report_options *options = table->options;
    while (table->row_count &&
           percent_of(table, 0, table->rows[table->row_count - 1].weights->total) <
               options->least_percent)
        table->row_count--;
    measure_columns(table);

    if (!options->quiet) {
        put_title(table);
        put_heading_line(table, false);
    }
    if (!options->quiet && !options->separator) {
        put_heading_line(table, true);
        put_text(table->out, "#\n");
    }
    struct call_tree tree = {0};
    for (size_t i = 0; i < table->row_count && !table->out->failure; i++) {
        put_row(table, &table->rows[i]);
        if (options->ranking.trees)
            print_row_tree(table->out, table->ranking, &table->rows[i], whole_of(table, 0),
                           &options->tree, &tree);
    }
    call_tree_free(&tree);
    put_text(table->out, "\n\n");
}

uint64_t print_report(struct output *out, struct session *session,
                      const struct report_options *options)
{
    struct profile profile;
    struct ranking ranking;
    struct profile_options needs = ranking_needs(&options->ranking);
    profile_build(&profile, session, &needs);
    ranking_build(&ranking, &profile, &options->ranking);
    if (!options->quiet)
        put_format(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
                   tally_lost(&session->source->tally));

    for (size_t first = 0, past = 0; first < ranking.rows.count; first = past) {
        uint32_t section = ranking.rows.items[first].section;
        while (past < ranking.rows.count && ranking.rows.items[past].section == section)
            past++;
        print_table(&(struct table){.out = out,
                                    .options = options,
                                    .ranking = &ranking,
                                    .weights = weights_of(&session->weights, section),
                                    .totals = profile.events.items + section,
                                    .events = session->source->metadata->events.items + section,
                                    .event_count = ranking_section_size(&ranking, section),
                                    .rows = ranking.rows.items + first,
                                    .row_count = past - first});
    }
    uint64_t chosen = 0;
    vec_for_each (totals, &profile.events)
        chosen += totals->chosen.samples;
    ranking_free(&ranking);
    profile_free(&profile);
    return chosen;
}
