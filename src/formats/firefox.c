/* The Firefox Profiler's processed format, in version 47: later releases upgrade it on loading.
 * Each thread has tables of its own, stored as columns. */
#include "base/clock.h"
#include "formats/writing.h"

#define CATEGORY_OF_REGIONS FUNCTION_KIND_COUNT
#define RESOURCE_UNKNOWN_TYPE "0"
#define MARKER_INTERVAL_PHASE "1"

struct line_frame {
    uint32_t function, line;
};

/* Numbers a thread's share of one of the profile's tables. */
struct subset {
    u32_vec members;
    struct map numbers; /* + 1 */
};

struct writer {
    struct output *out;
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

/* Writes `,"name":[…]`, evaluating `value` for each `i` below `count`. Below 0 it is null. */
#define PUT_COLUMN(out, name, count, value)               \
    do {                                                  \
        put_text(out, ",\"" name "\":[");                 \
        for (size_t i = 0; i < (count); i++)              \
            put_number_or_null(out, i, (int64_t)(value)); \
        put_char(out, ']');                               \
    } while (0)

static void put_number_or_null(struct output *out, size_t index, int64_t value)
{
    put_text(out, comma_unless_first(index));
    if (value < 0)
        put_text(out, "null");
    else
        put_signed(out, value, 0);
}

static void put_constant_column(struct output *out, const char *name, size_t count,
                                const char *value)
{
    put_format(out, ",\"%s\":[", name);
    for (size_t i = 0; i < count; i++) {
        put_text(out, comma_unless_first(i));
        put_text(out, value);
    }
    put_char(out, ']');
}

static void begin_table(struct output *out, const char *name, size_t count)
{
    put_format(out, ",\n\"%s\":{\"length\":%zu", name, count);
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
    struct line_frame frame = {functions_number(&writer->functions, site), site->line};
    return intern(&writer->frames, &frame, sizeof frame);
}

/* A stack must come after its callers'. */
static uint32_t number_stack(const struct writer *writer, struct subset *stacks,
                             const struct moment *moment, u32_vec *missing)
{
    uint32_t stack = writer->stacks.by_stack.items[moment_bucket(writer->history, moment)->stack];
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
    struct output *out = writer->out;
    const struct history *history = writer->history;
    const struct moment *moments = history->moments.items;
    bool is_time = writer->event && history_unit(history, writer->event) == UNIT_MICROSECONDS;
    u32_vec missing = {0};
    begin_table(out, "samples", numbers->count);
    PUT_COLUMN(out, "stack", numbers->count,
               number_stack(writer, &tables->stacks, &moments[numbers->items[i]], &missing));
    put_text(out, ",\"time\":[");
    for (size_t i = 0; i < numbers->count; i++) {
        put_text(out, comma_unless_first(i));
        put_scaled(out, moments[numbers->items[i]].time - start, 6);
    }
    put_json_text(out, "],\"weightType\":", is_time ? "tracing-ms" : "samples");
    put_text(out, ",\"weight\":[");
    for (size_t i = 0; i < numbers->count; i++) {
        put_text(out, comma_unless_first(i));
        put_scaled(out, moment_amount(history, &moments[numbers->items[i]]), is_time ? 3 : 0);
    }
    put_text(out, "]}");
    vec_free(&missing);
}

static void put_markers(const struct writer *writer, struct thread_tables *tables,
                        const struct span *spans, size_t count, uint64_t start)
{
    struct output *out = writer->out;
    begin_table(out, "markers", count);
    PUT_COLUMN(
        out, "name", count,
        intern_text_id(&tables->strings, interned(&writer->history->regions, spans[i].region)));
    PUT_COLUMN(out, "category", count, CATEGORY_OF_REGIONS);
    put_constant_column(out, "phase", count, MARKER_INTERVAL_PHASE);
    put_constant_column(out, "data", count, "{\"type\":\"Region\"}");
    for (int is_end = 0; is_end <= 1; is_end++) {
        put_text(out, is_end ? ",\"endTime\":[" : ",\"startTime\":[");
        for (size_t i = 0; i < count; i++) {
            put_text(out, comma_unless_first(i));
            put_scaled(out, (is_end ? spans[i].end : spans[i].begin) - start, 6);
        }
        put_char(out, ']');
    }
    put_char(out, '}');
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
    struct output *out = writer->out;
    const struct stack_node *nodes = writer->stacks.table.nodes.items;
    const uint32_t *stacks = tables->stacks.members.items;
    size_t count = tables->stacks.members.count;
    begin_table(out, "stackTable", count);
    PUT_COLUMN(out, "prefix", count,
               map_get(&tables->stacks.numbers, nodes[stacks[i]].parent).number - 1);
    PUT_COLUMN(out, "frame", count, subset_number(&tables->frames, nodes[stacks[i]].item));
    PUT_COLUMN(out, "category", count, category_of(writer, nodes[stacks[i]].item));
    put_constant_column(out, "subcategory", count, "0");
    put_char(out, '}');

    const uint32_t *frames = tables->frames.members.items;
    count = tables->frames.members.count;
    begin_table(out, "frameTable", count);
    PUT_COLUMN(out, "func", count,
               subset_number(&tables->functions, frame_at(writer, frames[i])->function));
    PUT_COLUMN(out, "line", count, (int64_t)frame_at(writer, frames[i])->line ?: -1);
    PUT_COLUMN(out, "category", count, category_of(writer, frames[i]));
    PUT_COLUMN(out, "inlineDepth", count, category_of(writer, frames[i]) == FUNCTION_INLINED);
    put_constant_column(out, "address", count, "-1");
    put_constant_column(out, "subcategory", count, "0");
    put_constant_column(out, "innerWindowID", count, "0");
    put_constant_column(out, "nativeSymbol", count, "null");
    put_constant_column(out, "implementation", count, "null");
    put_constant_column(out, "column", count, "null");
    put_char(out, '}');
}

static int64_t string_number(struct thread_tables *tables, const char *text)
{
    return text ? (int64_t)intern_text_id(&tables->strings, text) : -1;
}

static void put_functions(const struct writer *writer, struct thread_tables *tables)
{
    struct output *out = writer->out;
    const struct function *all = writer->functions.all.items;
    const uint32_t *functions = tables->functions.members.items;
    size_t count = tables->functions.members.count;
    begin_table(out, "funcTable", count);
    PUT_COLUMN(out, "name", count, string_number(tables, all[functions[i]].name));
    PUT_COLUMN(out, "fileName", count, string_number(tables, all[functions[i]].file));
    PUT_COLUMN(out, "resource", count,
               subset_number(&tables->resources,
                             intern_text_id(&tables->strings, all[functions[i]].binary)));
    put_constant_column(out, "isJS", count, "false");
    put_constant_column(out, "relevantForJS", count, "false");
    put_constant_column(out, "lineNumber", count, "null");
    put_constant_column(out, "columnNumber", count, "null");
    put_char(out, '}');

    count = tables->resources.members.count;
    begin_table(out, "resourceTable", count);
    PUT_COLUMN(out, "name", count, tables->resources.members.items[i]);
    put_constant_column(out, "type", count, RESOURCE_UNKNOWN_TYPE);
    put_constant_column(out, "lib", count, "null");
    put_constant_column(out, "host", count, "null");
    put_char(out, '}');
    begin_table(out, "nativeSymbols", 0);
    put_text(out, ",\"libIndex\":[],\"address\":[],\"name\":[],\"functionSize\":[]}");
}

static void put_thread(const struct writer *writer, uint32_t number, const u32_vec *moments)
{
    struct output *out = writer->out;
    const struct history *history = writer->history;
    const struct track *track = history_track(history, number);
    uint64_t start = track_source(history, track)->first;
    const struct span *spans = NULL;
    size_t span_count = 0;
    vec_for_each (span, &history->spans)
        if (span->track == number && !span_count++)
            spans = span;

    struct thread_tables tables = {0};
    put_json_text(out, "{\"name\":", track->name);
    if (track->pid == track->tid)
        put_json_text(out, ",\"processName\":", track->name);
    put_json_number(out, ",\"pid\":\"", track_unique_id(track, track->pid));
    put_json_number(out, "\",\"tid\":", track_unique_id(track, track->tid));
    put_format(out,
               ",\"isMainThread\":%s,\"processType\":\"default\",\"processStartupTime\":0,"
               "\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
               "\"pausedRanges\":[]",
               track->pid == track->tid ? "true" : "false");
    put_samples(writer, &tables, moments, start);
    put_markers(writer, &tables, spans, span_count, start);
    put_stacks_and_frames(writer, &tables);
    put_functions(writer, &tables);
    put_text(out, ",\n\"stringArray\":[");
    for (uint32_t i = 0; i < tables.strings.values.count; i++)
        put_json_text(out, comma_unless_first(i), interned(&tables.strings, i));
    put_text(out, "]}");

    struct subset *subsets[] = {&tables.stacks, &tables.frames, &tables.functions,
                                &tables.resources};
    for (size_t i = 0; i < COUNT_OF(subsets); i++) {
        vec_free(&subsets[i]->members);
        map_free(&subsets[i]->numbers);
    }
    interner_free(&tables.strings);
}

static void put_meta(struct output *out, const struct history *history)
{
    static const char *const colours[] = {"orange", "yellow",    "blue",
                                          "grey",   "lightblue", "purple"};
    const struct source *source = history->sources.items;
    uint64_t interval = NS_PER_MS;
    vec_for_each (moment, &history->moments) {
        if (!moment->wait) {
            interval = MAX(moment_length(history, moment) / moment->weight.samples, 1);
            break;
        }
    }
    char *title = history_title(history);
    put_json_text(
        out, "{\"meta\":{\"version\":27,\"preprocessedProfileVersion\":47,\"product\":", title);
    free(title);
    put_text(out, ",\"interval\":");
    put_scaled(out, interval, 6);
    put_text(out, ",\"startTime\":");
    put_scaled(out, source ? source->first + source->to_wall_clock : 0, 6);
    put_text(out, ",\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
                  "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true,"
                  "\"markerSchema\":[{\"name\":\"Region\",\"data\":[],"
                  "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"]}],"
                  "\"categories\":[");
    for (size_t i = 0; i < COUNT_OF(colours); i++)
        put_format(out, "%s{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
                   comma_unless_first(i),
                   i == CATEGORY_OF_REGIONS ? "region" : function_kind_name(i), colours[i]);
    put_text(out, "]},\n\"libs\":[],\"pages\":[],\"counters\":[],\"threads\":[\n");
}

void print_firefox(struct output *out, const struct history *history,
                   const struct export_options *options)
{
    struct writer writer = {out, history, profile_first_event(&history->profile, history->session)};
    site_stacks_build(&writer.stacks, &history->profile, history->session->symbols, number_site,
                      &writer);
    moments_by_track split = history_split(history, writer.event);
    put_meta(out, history);
    for (uint32_t i = 0; i < split.count; i++) {
        put_text(out, i ? ",\n" : "");
        put_thread(&writer, i, &split.items[i]);
    }
    put_text(out, "]}\n");
    history_split_free(&split);
    site_stacks_free(&writer.stacks);
    interner_free(&writer.frames);
    functions_free(&writer.functions);
}
