/* The Firefox Profiler's processed format, in version 47: later releases upgrade it on loading.
 * Each thread has tables of its own, stored as columns. */
#include "base/clock.h"
#include "formats/writing.h"

#include <inttypes.h>

#define CATEGORY_OF_REGIONS FUNCTION_KIND_COUNT
#define RESOURCE_UNKNOWN_TYPE 0
#define MARKER_INTERVAL_PHASE 1

struct line_frame {
    uint32_t function, line;
};

/* Numbers a thread's share of one of the profile's tables. */
struct subset {
    u32_vec members;
    struct map numbers; /* + 1 */
};

struct writer {
    struct json *json;
    const struct history *history;
    const struct recorded_event *event;
    struct functions functions;
    struct interner frames; /* struct line_frame */
    struct site_stacks stacks;
};

struct thread_tables {
    struct subset stacks, frames, functions, resources;
    struct interner strings;
};

/* Writes an array, evaluating `value` for each `i` below `count`. Below 0 it is null. */
#define PUT_COLUMN(json, name, count, value)            \
    do {                                                \
        json_array(json, name);                         \
        for (size_t i = 0; i < (count); i++)            \
            put_number_or_null(json, (int64_t)(value)); \
        json_end(json);                                 \
    } while (0)

static void put_number_or_null(struct json *json, int64_t value)
{
    if (value < 0)
        json_null(json, NULL);
    else
        json_signed(json, NULL, value);
}

static void put_constant_column(struct json *json, const char *name, size_t count,
                                const char *literal)
{
    json_array(json, name);
    for (size_t i = 0; i < count; i++)
        put_text(json_value(json, NULL), literal);
    json_end(json);
}

static void put_strings(struct json *json, const char *name, const char *const *strings)
{
    json_array(json, name);
    for (; *strings; strings++)
        json_string(json, NULL, *strings);
    json_end(json);
}

static void put_empty_array(struct json *json, const char *name)
{
    json_array(json, name);
    json_end(json);
}

static void begin_table(struct json *json, const char *name, size_t count)
{
    json_break(json, "");
    json_object(json, name);
    json_unsigned(json, "length", count);
}

static uint32_t subset_number(struct subset *subset, uint32_t member)
{
    if (!map_get(&subset->numbers, member).number) {
        vec_push(&subset->members, member);
        map_put_number(&subset->numbers, member, subset->members.count);
    }
    return (uint32_t)map_get(&subset->numbers, member).number - 1;
}

static uint32_t number_site(void *context, const struct site *site)
{
    struct writer *writer = context;
    struct line_frame frame = {.function = functions_number(&writer->functions, site),
                               .line = site->line};
    return intern(&writer->frames, &frame, sizeof frame);
}

/* A stack must come after its callers'. */
static uint32_t number_stack(const struct writer *writer, struct subset *stacks,
                             const struct history_sample *sample, u32_vec *missing)
{
    uint32_t stack = writer->stacks.by_stack.items[sample_bucket(writer->history, sample)->stack];
    for (uint32_t at = stack; at && !map_get(&stacks->numbers, at).number;
         at = writer->stacks.table.nodes.items[at].parent)
        vec_push(missing, at);
    while (missing->count)
        subset_number(stacks, missing->items[--missing->count]);
    return subset_number(stacks, stack);
}

static void put_samples(const struct writer *writer, struct thread_tables *tables,
                        const u32_vec *numbers, uint64_t start)
{
    struct json *json = writer->json;
    const struct history *history = writer->history;
    const struct history_sample *samples = history->samples.items;
    enum unit unit = writer->event ? history_value_type(history, writer->event).unit : UNIT_SAMPLES;
    bool is_time = unit == UNIT_MICROSECONDS;
    u32_vec missing = {0};
    begin_table(json, "samples", numbers->count);
    PUT_COLUMN(json, "stack", numbers->count,
               number_stack(writer, &tables->stacks, &samples[numbers->items[i]], &missing));
    json_array(json, "time");
    vec_for_each (number, numbers)
        json_scaled(json, NULL, samples[*number].end - start, 6);
    json_end(json);
    json_string(json, "weightType",
                is_time              ? "tracing-ms"
                : unit == UNIT_BYTES ? "bytes"
                                     : "samples");
    json_array(json, "weight");
    vec_for_each (number, numbers)
        json_scaled(json, NULL, sample_amount(history, &samples[*number]), is_time ? 3 : 0);
    json_end(json);
    json_end(json);
    vec_free(&missing);
}

static void put_markers(const struct writer *writer, struct thread_tables *tables,
                        const struct span *spans, size_t count, uint64_t start)
{
    struct json *json = writer->json;
    begin_table(json, "markers", count);
    PUT_COLUMN(
        json, "name", count,
        intern_text_id(&tables->strings, history_region_path(writer->history, spans[i].region)));
    PUT_COLUMN(json, "category", count, CATEGORY_OF_REGIONS);
    PUT_COLUMN(json, "phase", count, MARKER_INTERVAL_PHASE);
    json_array(json, "data");
    for (size_t i = 0; i < count; i++) {
        json_object(json, NULL);
        json_string(json, "type", "Region");
        json_end(json);
    }
    json_end(json);
    for (int is_end = 0; is_end <= 1; is_end++) {
        json_array(json, is_end ? "endTime" : "startTime");
        for (size_t i = 0; i < count; i++)
            json_scaled(json, NULL, (is_end ? spans[i].end : spans[i].begin) - start, 6);
        json_end(json);
    }
    json_end(json);
}

static const struct line_frame *frame_at(const struct writer *writer, uint32_t frame)
{
    return interned(&writer->frames, frame);
}

static enum function_kind category_of(const struct writer *writer, uint32_t frame)
{
    return writer->functions.all.items[frame_at(writer, frame)->function].kind;
}

static void put_stacks_and_frames(const struct writer *writer, struct thread_tables *tables)
{
    struct json *json = writer->json;
    const struct stack_node *nodes = writer->stacks.table.nodes.items;
    const uint32_t *stacks = tables->stacks.members.items;
    size_t count = tables->stacks.members.count;
    begin_table(json, "stackTable", count);
    PUT_COLUMN(json, "prefix", count,
               map_get(&tables->stacks.numbers, nodes[stacks[i]].parent).number - 1);
    PUT_COLUMN(json, "frame", count, subset_number(&tables->frames, nodes[stacks[i]].item));
    PUT_COLUMN(json, "category", count, category_of(writer, nodes[stacks[i]].item));
    put_constant_column(json, "subcategory", count, "0");
    json_end(json);

    const uint32_t *frames = tables->frames.members.items;
    count = tables->frames.members.count;
    begin_table(json, "frameTable", count);
    PUT_COLUMN(json, "func", count,
               subset_number(&tables->functions, frame_at(writer, frames[i])->function));
    PUT_COLUMN(json, "line", count, (int64_t)frame_at(writer, frames[i])->line ?: -1);
    PUT_COLUMN(json, "category", count, category_of(writer, frames[i]));
    PUT_COLUMN(json, "inlineDepth", count, category_of(writer, frames[i]) == FUNCTION_INLINED);
    put_constant_column(json, "address", count, "-1");
    put_constant_column(json, "subcategory", count, "0");
    put_constant_column(json, "innerWindowID", count, "0");
    put_constant_column(json, "nativeSymbol", count, "null");
    put_constant_column(json, "implementation", count, "null");
    put_constant_column(json, "column", count, "null");
    json_end(json);
}

static int64_t string_number(struct thread_tables *tables, const char *text)
{
    return text ? (int64_t)intern_text_id(&tables->strings, text) : -1;
}

static void put_functions(const struct writer *writer, struct thread_tables *tables)
{
    struct json *json = writer->json;
    const struct function *all = writer->functions.all.items;
    const uint32_t *functions = tables->functions.members.items;
    size_t count = tables->functions.members.count;
    begin_table(json, "funcTable", count);
    PUT_COLUMN(json, "name", count, string_number(tables, all[functions[i]].name));
    PUT_COLUMN(json, "fileName", count, string_number(tables, all[functions[i]].file));
    PUT_COLUMN(json, "resource", count,
               subset_number(&tables->resources,
                             intern_text_id(&tables->strings, all[functions[i]].binary)));
    put_constant_column(json, "isJS", count, "false");
    put_constant_column(json, "relevantForJS", count, "false");
    put_constant_column(json, "lineNumber", count, "null");
    put_constant_column(json, "columnNumber", count, "null");
    json_end(json);

    count = tables->resources.members.count;
    begin_table(json, "resourceTable", count);
    PUT_COLUMN(json, "name", count, tables->resources.members.items[i]);
    PUT_COLUMN(json, "type", count, RESOURCE_UNKNOWN_TYPE);
    put_constant_column(json, "lib", count, "null");
    put_constant_column(json, "host", count, "null");
    json_end(json);
    begin_table(json, "nativeSymbols", 0);
    put_empty_array(json, "libIndex");
    put_empty_array(json, "address");
    put_empty_array(json, "name");
    put_empty_array(json, "functionSize");
    json_end(json);
}

static void put_thread_identity(struct json *json, const struct track *track)
{
    json_string(json, "name", track->name);
    if (track->pid == track->tid)
        json_string(json, "processName", track->name);
    json_string_format(json, "pid", "%" PRId64, track_unique_id(track, track->pid));
    json_signed(json, "tid", track_unique_id(track, track->tid));
    json_bool(json, "isMainThread", track->pid == track->tid);
    json_string(json, "processType", "default");
    json_unsigned(json, "processStartupTime", 0);
    json_null(json, "processShutdownTime");
    json_unsigned(json, "registerTime", 0);
    json_null(json, "unregisterTime");
    put_empty_array(json, "pausedRanges");
}

static void put_thread(const struct writer *writer, uint32_t number, const u32_vec *samples)
{
    struct json *json = writer->json;
    const struct history *history = writer->history;
    const struct track *track = history_track(history, number);
    uint64_t start = track_input(history, track)->first;
    const struct span *spans = NULL;
    size_t span_count = 0;
    vec_for_each (span, &history->spans)
        if (span->track == number && !span_count++)
            spans = span;

    struct thread_tables tables = {0};
    json_object(json, NULL);
    put_thread_identity(json, track);
    put_samples(writer, &tables, samples, start);
    put_markers(writer, &tables, spans, span_count, start);
    put_stacks_and_frames(writer, &tables);
    put_functions(writer, &tables);
    json_break(json, "");
    json_array(json, "stringArray");
    for (uint32_t i = 0; i < tables.strings.values.count; i++)
        json_string(json, NULL, interned(&tables.strings, i));
    json_end(json);
    json_end(json);

    struct subset *subsets[] = {&tables.stacks, &tables.frames, &tables.functions,
                                &tables.resources};
    for (size_t i = 0; i < COUNT_OF(subsets); i++) {
        vec_free(&subsets[i]->members);
        map_free(&subsets[i]->numbers);
    }
    interner_free(&tables.strings);
}

static void put_marker_schema(struct json *json)
{
    json_array(json, "markerSchema");
    json_object(json, NULL);
    json_string(json, "name", "Region");
    put_empty_array(json, "data");
    put_strings(json, "display",
                (const char *[]){"marker-chart", "marker-table", "timeline-overview", NULL});
    json_end(json);
    json_end(json);
}

static void put_categories(struct json *json)
{
    static const char *const colours[] = {"orange",    "yellow", "blue",  "grey",
                                          "lightblue", "green",  "purple"};
    json_array(json, "categories");
    for (size_t i = 0; i < COUNT_OF(colours); i++) {
        json_object(json, NULL);
        json_string(json, "name", i == CATEGORY_OF_REGIONS ? "region" : function_kind_name(i));
        json_string(json, "color", colours[i]);
        put_strings(json, "subcategories", (const char *[]){"Other", NULL});
        json_end(json);
    }
    json_end(json);
}

static void put_meta(struct json *json, const struct history *history)
{
    const struct history_input *input = history->inputs.items;
    uint64_t interval = NS_PER_MS;
    vec_for_each (sample, &history->samples) {
        if (sample->begin == sample->end) {
            interval = MAX(sample_length(history, sample) / sample->weight.samples, 1);
            break;
        }
    }
    char *title = history_title(history);
    json_object(json, "meta");
    json_unsigned(json, "version", 27);
    json_unsigned(json, "preprocessedProfileVersion", 47);
    json_string(json, "product", title);
    json_scaled(json, "interval", interval, 6);
    json_scaled(json, "startTime", input ? input->first + input->to_wall_clock : 0, 6);
    json_unsigned(json, "processType", 0);
    json_unsigned(json, "stackwalk", 1);
    json_bool(json, "symbolicated", true);
    json_bool(json, "usesOnlyOneStackType", true);
    json_bool(json, "sourceCodeIsNotOnSearchfox", true);
    put_marker_schema(json);
    put_categories(json);
    json_end(json);
    free(title);
}

void print_firefox(struct output *out, const struct history *history,
                   const struct export_options *options)
{
    struct json json = json_to(out, JSON_COMPACT);
    struct writer writer = {
        .json = &json, .history = history, .event = profile_first_event(&history->profile)};
    site_stacks_build(&writer.stacks, &history->profile, number_site, &writer);
    samples_by_track split = history_split(history, writer.event);
    json_object(&json, NULL);
    put_meta(&json, history);
    json_break(&json, "");
    put_empty_array(&json, "libs");
    put_empty_array(&json, "pages");
    put_empty_array(&json, "counters");
    json_array(&json, "threads");
    for (uint32_t i = 0; i < split.count; i++) {
        json_break(&json, "");
        put_thread(&writer, i, &split.items[i]);
    }
    json_end(&json);
    json_end(&json);
    history_split_free(&split);
    site_stacks_free(&writer.stacks);
    interner_free(&writer.frames);
    functions_free(&writer.functions);
}
