/* A row for each sample, for databases and spreadsheets. */
#include "base/clock.h"
#include "base/escape.h"
#include "base/text.h"
#include "formats/writing.h"
#include "session/folded_source.h"

struct cell {
    const char *column;
    const char *text; /* NULL for a number */
    int64_t number;
};

#define CELL_COUNT 11

struct row_cells {
    struct cell cells[CELL_COUNT];
};

static struct row_cells cells_of(const struct history *history, const struct history_sample *sample,
                                 const struct export_options *options)
{
    const struct track *track = history_track(history, sample->track);
    const struct history_input *input = track_input(history, track);
    const char *thread =
        *sample_thread_name(history, sample) ? sample_thread_name(history, sample) : "[unnamed]";
    uint64_t time = input->to_wall_clock + (input->has_times ? sample->end : input->last);
    return (struct row_cells){
        .cells = {
            {"host", input_host(input, options)},
            {"time", .number = (int64_t)(time / NS_PER_US)},
            {"pid", .number = track->pid},
            {"tid", .number = track->tid},
            {"thread", text_equal(thread, FOLDED_NAME) ? "" : thread},
            {"cpu", .number = sample->cpu},
            {"event", history_value_type(history, sample_event(history, sample)).name},
            {"region", history_region_path(history, sample->region)},
            {"state", thread_state_name(sample->state)},
            {"weight", .number = (int64_t)MIN(sample_amount(history, sample), INT64_MAX)},
            {"period", .number = (int64_t)MIN(sample->period, INT64_MAX)},
        }};
}

/* Each function's name, escaped once rather than for each sample. */
static const char **escape_names(const struct history *history, enum escape_style style,
                                 struct arena *arena)
{
    const char **names = arena_alloc(arena, history->functions.all.count * sizeof *names);
    struct output name = output_to_memory();
    for (size_t i = 0; i < history->functions.all.count; i++) {
        name.buffer.count = 0;
        put_escaped(&name, history->functions.all.items[i].lone_name, style);
        names[i] = arena_strdup(arena, output_text(&name));
    }
    vec_free(&name.buffer);
    return names;
}

static void put_stack(struct output *out, const u32_vec *stack, const char **names)
{
    for (size_t i = 0; i < stack->count; i++) {
        put_text(out, i ? ";" : "");
        put_text(out, names[stack->items[i]]);
    }
}

static void put_json_cells(struct json *json, const struct row_cells *row)
{
    for (const struct cell *cell = row->cells; cell < row->cells + CELL_COUNT; cell++) {
        if (cell->text)
            json_string(json, cell->column, cell->text);
        else
            json_signed(json, cell->column, cell->number);
    }
}

void print_jsonl(struct output *out, const struct history *history,
                 const struct export_options *options)
{
    struct arena arena = {0};
    const char **names = escape_names(history, ESCAPE_JSON, &arena);
    VEC(const char *) labels = {0};
    vec_for_each (label, &options->labels)
        vec_push(&labels, arena_printf(&arena, "%s=%s", label->key, label->value));
    struct json json = json_to(out, JSON_COMPACT);
    u32_vec stack = {0};
    for (size_t i = 0; i < history->samples.count && !out->failure; i++) {
        const struct history_sample *sample = &history->samples.items[i];
        struct row_cells row = cells_of(history, sample, options);
        json_object(&json, NULL);
        put_json_cells(&json, &row);
        json_array(&json, "stack");
        functions_list(&history->functions, sample_stack(history, sample), &stack);
        vec_for_each (function, &stack)
            json_escaped_string(&json, NULL, names[*function]);
        json_end(&json);
        json_array(&json, "labels");
        vec_for_each (label, &labels)
            json_string(&json, NULL, *label);
        json_end(&json);
        json_end(&json);
    }
    vec_free(&stack);
    vec_free(&labels);
    arena_free(&arena);
}

/* A spreadsheet would run a field that starts like a formula, quoted or not, so such a one gets an
 * apostrophe first. Tabs and line breaks have been escaped. */
static void put_csv_field(struct output *out, const char *before, const char *escaped)
{
    char first = escaped[strspn(escaped, " ")];
    put_text(out, before);
    put_text(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (const char *quote; (quote = strchr(escaped, '"')); escaped = quote + 1) {
        put_bytes(out, escaped, (size_t)(quote - escaped));
        put_text(out, "\"\"");
    }
    put_text(out, escaped);
    put_char(out, '"');
}

static void put_csv_text(struct output *out, const char *before, const char *text,
                         struct output *scratch)
{
    scratch->buffer.count = 0;
    put_escaped(scratch, text, ESCAPE_TERMINAL);
    put_csv_field(out, before, output_text(scratch));
}

void print_csv(struct output *out, const struct history *history,
               const struct export_options *options)
{
    struct arena arena = {0};
    const char **names = escape_names(history, ESCAPE_FOLDED, &arena);
    struct output scratch = output_to_memory();
    put_text(out, ROW_COLUMNS);
    vec_for_each (label, &options->labels)
        put_csv_text(out, ",", label->key, &scratch);
    put_char(out, '\n');

    u32_vec stack = {0};
    for (size_t i = 0; i < history->samples.count && !out->failure; i++) {
        const struct history_sample *sample = &history->samples.items[i];
        struct row_cells row = cells_of(history, sample, options);
        for (size_t column = 0; column < CELL_COUNT; column++) {
            if (row.cells[column].text) {
                put_csv_text(out, column ? "," : "", row.cells[column].text, &scratch);
            } else {
                put_char(out, ',');
                put_signed(out, row.cells[column].number, 0);
            }
        }
        scratch.buffer.count = 0;
        functions_list(&history->functions, sample_stack(history, sample), &stack);
        put_stack(&scratch, &stack, names);
        put_csv_field(out, ",", output_text(&scratch));
        vec_for_each (label, &options->labels)
            put_csv_text(out, ",", label->value, &scratch);
        put_char(out, '\n');
    }
    vec_free(&stack);
    vec_free(&scratch.buffer);
    arena_free(&arena);
}
