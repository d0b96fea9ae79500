#include "report/report.h"

#include "base/escape.h"
#include "report/hierarchy.h"

#include <inttypes.h>

static void put_title(const struct report_section *section, struct session *session)
{
    struct output *out = section->out;
    uint32_t first = section->rows->section;
    struct weight sum = {0};
    for (uint32_t i = 0; i < section->event_count; i++)
        weight_add(&sum, section_whole(section, i));
    const char *unit = " KMG";
    for (; sum.samples > 1000 && unit[1]; unit++)
        sum.samples /= 1000;

    bool is_group = section->event_count > 1;
    put_format(out, "# Samples: %" PRIu64 "%c of event%s '", sum.samples, *unit,
               is_group ? "s" : "");
    if (is_group) {
        put_name(out, session->source->metadata->events.items[first]->group_name ?: "anon group",
                 0);
        put_text(out, " { ");
    }
    for (uint32_t i = 0; i < section->event_count; i++) {
        put_text(out, i ? ", " : "");
        put_name(out, session_value_type(session, first + i).name, 0);
    }
    put_format(out, "%s'\n# Event count (approx.): %" PRIu64 "\n", is_group ? " }" : "", sum.value);
    if (value_is_of_heap(section->weight->value))
        put_text(out,
                 section->options->ranking.totals
                     ? "# An Estimate is that of Children, and its Error is at 95% confidence.\n"
                     : "# An Error is at 95% confidence.\n");
    put_text(out, "#\n");
}

static void put_heading_line(const struct report_section *section, bool as_dots)
{
    struct output *out = section->out;
    for (size_t i = 0; i < section->columns.count; i++) {
        const char *heading = section_heading(section, i);
        bool is_key = section->columns.items[i].is_key;
        int width = section->widths[i];
        width = is_key ? width : MAX(width * (int)section->event_count, (int)strlen(heading));
        put_text(out, i ? section->options->separator ?: "  " : "# ");
        if (as_dots)
            put_repeated(out, '.', width);
        else
            put_format(out, "%*.*s", is_key ? -width : width, width, heading);
    }
    put_char(out, '\n');
}

static void put_row(struct report_section *section, const struct row *row)
{
    const struct report_options *options = section->options;
    for (size_t i = 0; i < section->columns.count; i++) {
        struct column column = section->columns.items[i];
        put_text(section->out, !options->separator ? "  " : i ? options->separator : "");
        if (column.is_key)
            put_section_cell(section, i,
                             row->cells[ranking_key_index(&options->ranking, column.key)]);
        else
            put_section_measure(section, i, row->weights);
    }
    put_char(section->out, '\n');
}

static void print_table(struct report_section *section)
{
    const struct report_options *options = section->options;
    if (!options->quiet)
        put_heading_line(section, false);
    if (!options->quiet && !options->separator) {
        put_heading_line(section, true);
        put_text(section->out, "#\n");
    }
    columns_sort_rows(&options->columns, &options->ranking, section->rows, section->row_count);
    for (size_t i = 0; i < section->row_count && !section->out->failure; i++) {
        put_row(section, &section->rows[i]);
        put_section_tree(section, &section->rows[i]);
    }
}

static void print_section(struct report_section *section, struct session *session)
{
    const struct report_options *options = section->options;
    bool as_hierarchy = options->as_hierarchy && options->ranking.key_count;
    if (!options->quiet)
        put_title(section, session);
    while (!as_hierarchy && section->row_count &&
           section_is_below_limit(section, section->rows[section->row_count - 1].weights))
        section->row_count--;
    section_lay_out(section);
    (as_hierarchy ? print_hierarchy : print_table)(section);
    call_tree_free(&section->tree);
    put_text(section->out, "\n\n");
}

/* The letter is one of perf's for where the name came from. */
static const char *with_address(struct ranking *ranking, const struct site *site, uint64_t offset,
                                const char *cell)
{
    const char *origin = !site->function || !site->binary       ? "!"
                         : site->in_kernel                      ? "k"
                         : site->binary->key.kind == BINARY_JIT ? "j"
                                                                : "d";
    return arena_printf(&ranking->arena, "%#-18" PRIx64 " %s %s", offset, origin, cell);
}

static void add_details(struct ranking *ranking)
{
    const struct ranking_options *options = &ranking->options;
    vec_for_each (row, &ranking->rows) {
        const struct site *site = ranking_site(ranking, row->site);
        for (size_t i = 0; i < options->key_count; i++) {
            if (options->keys[i] == SORT_DSO && site->binary)
                row->cells[i] = site->binary->path;
            else if (options->keys[i] == SORT_SYMBOL)
                row->cells[i] = with_address(
                    ranking, site, *vec_slot(&ranking->site_offsets, row->site), row->cells[i]);
        }
    }
}

uint64_t print_report(struct output *out, struct session *session,
                      const struct report_options *options)
{
    struct profile profile;
    struct ranking ranking;
    struct profile_options needs = ranking_needs(&options->ranking);
    profile_build(&profile, session, &needs);
    ranking_build(&ranking, &profile, &options->ranking);
    if (options->is_verbose)
        add_details(&ranking);
    uint64_t chosen = 0;
    for (size_t i = 0; i < profile.events.count; i++) {
        struct event_totals *totals = &profile.events.items[i];
        const struct row_weights *sum = vec_slot(&ranking.sums, i);
        totals->chosen = sum->self;
        totals->all_undivided = options->relative ? sum->self_undivided : totals->all_undivided;
        chosen += sum->self.samples;
    }
    if (!options->quiet)
        put_format(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
                   tally_lost(&session->source->tally));

    for (size_t first = 0, past = 0; first < ranking.rows.count; first = past) {
        uint32_t event = ranking.rows.items[first].section;
        while (past < ranking.rows.count && ranking.rows.items[past].section == event)
            past++;
        print_section(&(struct report_section){.out = out,
                                               .options = options,
                                               .ranking = &ranking,
                                               .totals = profile.events.items + event,
                                               .weight = weights_of(&session->weights, event),
                                               .event_count = ranking_section_size(&ranking, event),
                                               .rows = ranking.rows.items + first,
                                               .row_count = past - first},
                      session);
    }
    ranking_free(&ranking);
    profile_free(&profile);
    return chosen;
}
