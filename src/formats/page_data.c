#include "formats/page_data.h"

#include "base/clock.h"
#include "base/pack.h"
#include "base/text.h"
#include "formats/excerpts.h"
#include "formats/writing.h"
#include "perfdata/feature.h"

#include <inttypes.h>
#include <stdio.h>

struct page_context {
    uint32_t track, event, region;
};

struct packer {
    const struct history *history;
    const struct export_options *options;
    struct json json;
    byte_vec columns;
    const struct functions *functions;
    u32_vec event_numbers; /* by index; only events with samples have one */
    struct interner contexts;
    struct interner spots; /* of function, file and line, from the outermost in */
    u32_vec spot_by_frame; /* + 1 */
    struct excerpts excerpts;
    uint64_t last_amount;
};

/* Packs `value` for each `item` of a vector. */
#define PACK_INDEXES(packer, item, vec, value) \
    vec_for_each (item, vec)                   \
    pack_varint(&(packer)->columns, value)
#define PACK_AMOUNTS(packer, item, vec, value) \
    do {                                       \
        (packer)->last_amount = 0;             \
        vec_for_each (item, vec)               \
            pack_amount(packer, value);        \
    } while (0)

static void pack_amount(struct packer *packer, uint64_t amount)
{
    uint64_t last = packer->last_amount;
    pack_varint(&packer->columns, amount >= last ? (amount - last) << 1 : (last - amount) << 1 | 1);
    packer->last_amount = amount;
}

static uint64_t page_time(const struct history *history, uint32_t track, uint64_t time)
{
    const struct history_input *input = track_input(history, history_track(history, track));
    return input->has_times ? (time - input->first) / NS_PER_US : 0;
}

static uint32_t number_context(struct packer *packer, const struct history_sample *sample)
{
    uint32_t event = packer->event_numbers.items[sample_event(packer->history, sample)->index];
    struct page_context context = {
        .track = sample->track, .event = event, .region = sample->region};
    return intern(&packer->contexts, &context, sizeof context);
}

static uint32_t number_spot(struct packer *packer, const struct history_sample *sample)
{
    const struct history *history = packer->history;
    uint32_t leaf = sample_bucket(history, sample)->leaf;
    uint32_t *known = vec_slot(&packer->spot_by_frame, leaf);
    if (*known)
        return *known - 1;
    const struct names *names = profile_names(&history->profile, leaf);
    u32_vec spot = {0};
    for (uint32_t level = names->count; level--;) {
        struct source_frame site = names->frames[level];
        vec_push(&spot, functions_at(packer->functions, leaf, level));
        vec_push(&spot, site.file ? excerpts_want(&packer->excerpts, site.file, site.line) : 0);
        vec_push(&spot, site.file ? site.line : 0);
    }
    *known = intern(&packer->spots, spot.items, spot.count * sizeof *spot.items) + 1;
    vec_free(&spot);
    return *known - 1;
}

static void pack_stacks(struct packer *packer)
{
    const struct stack_table *table = &packer->functions->stacks.table;
    pack_varint(&packer->columns, table->nodes.count);
    PACK_INDEXES(packer, node, &table->nodes, (size_t)(node - table->nodes.items) - node->parent);
    PACK_INDEXES(packer, node, &table->nodes, node->item);
}

static void pack_samples(struct packer *packer)
{
    const struct history *history = packer->history;
    pack_varint(&packer->columns, history->samples.count);
    PACK_INDEXES(packer, sample, &history->samples, number_context(packer, sample));
    PACK_AMOUNTS(packer, sample, &history->samples, page_time(history, sample->track, sample->end));
    PACK_AMOUNTS(packer, sample, &history->samples,
                 page_time(history, sample->track, sample->end) -
                     page_time(history, sample->track, sample->begin));
    PACK_INDEXES(packer, sample, &history->samples, sample_stack(history, sample));
    PACK_INDEXES(packer, sample, &history->samples, number_spot(packer, sample));
    PACK_AMOUNTS(packer, sample, &history->samples, sample->weight.samples);
    PACK_AMOUNTS(packer, sample, &history->samples, sample->weight.value);
}

static void pack_spans(struct packer *packer)
{
    const struct history *history = packer->history;
    VEC(struct span) spans = {0};
    vec_append(&spans, history->spans.items, history->spans.count);
    vec_for_each (sample, &history->samples)
        if (sample->state != THREAD_RUNNING)
            vec_push(
                &spans,
                (struct span){.begin = sample->begin, .end = sample->end, .track = sample->track});
    pack_varint(&packer->columns, spans.count);
    PACK_INDEXES(packer, span, &spans, span->track);
    PACK_INDEXES(packer, span, &spans, span->region);
    PACK_AMOUNTS(packer, span, &spans, page_time(history, span->track, span->begin));
    PACK_AMOUNTS(packer, span, &spans, (span->end - span->begin) / NS_PER_US);
    vec_free(&spans);
}

static void put_event(struct json *json, const char *name, const char *unit)
{
    json_object(json, NULL);
    json_string(json, "name", name);
    json_string(json, "unit", unit);
    json_end(json);
}

static void put_events(struct packer *packer)
{
    static const char *const units[] = {"samples", "events", "ns", "us"};
    const struct history *history = packer->history;
    struct json *json = &packer->json;
    uint32_t count = 0;
    json_array(json, "events");
    vec_for_each (event, &history->session->source->metadata->events) {
        vec_push(&packer->event_numbers, count);
        if (!history->profile.events.items[(*event)->index].chosen.samples)
            continue;
        put_event(json, history_value_type(history, *event).name,
                  units[history_value_type(history, *event).unit]);
        count++;
    }
    if (!count)
        put_event(json, "no samples", "samples");
    json_end(json);
}

static void put_fact(struct json *json, const char *key, const char *value)
{
    if (!*value)
        return;
    json_key(json, key);
    json_string(json, NULL, value);
}

static void put_facts(struct json *json, const struct history_input *input,
                      const struct export_options *options)
{
    char *command = input_command_line(input, false);
    put_fact(json, "Command", command);
    free(command);
    char text[64];
    struct tm date;
    time_t start = (time_t)((input->first + input->to_wall_clock) / NS_PER_S);
    if (input->has_times && gmtime_r(&start, &date) &&
        strftime(text, sizeof text, "%F %T UTC", &date))
        put_fact(json, "Recorded", text);
    put_fact(json, "Host", input_host(input, options));
    put_fact(json, "Kernel", feature_text(input->about, FEATURE_OS_RELEASE));
    put_fact(json, "Architecture", feature_text(input->about, FEATURE_ARCH));
    put_fact(json, "Processor", feature_text(input->about, FEATURE_CPU_DESCRIPTION));
    struct cursor cpus = feature_cursor(input->about, FEATURE_CPU_COUNT);
    cursor_u32(&cpus); /* those that could be online */
    snprintf(text, sizeof text, "%u", cursor_u32(&cpus));
    put_fact(json, "CPUs", cpus.failed ? "" : text);
    struct cursor memory = feature_cursor(input->about, FEATURE_TOTAL_MEMORY);
    if (memory.left)
        put_fact(json, "Memory", format_size(cursor_u64(&memory) * KIB).text);
    vec_for_each (label, &options->labels)
        put_fact(json, label->key, label->value);
}

static void put_inputs(struct packer *packer)
{
    struct json *json = &packer->json;
    const struct session *session = packer->history->session;
    uint64_t duration = 0;
    json_array(json, "inputs");
    vec_for_each (input, &packer->history->inputs) {
        json_object(json, NULL);
        json_string(json, "name", input->name);
        json_string_format(json, "start", "%" PRIu64, input->first);
        json_object(json, "facts");
        put_facts(json, input, packer->options);
        if (!session_is_merge(session) && session->source->origins.items[0]->metadata)
            json_string(json, "Quality", tally_summary(&session->source->tally).text);
        json_end(json);
        json_end(json);
        if (input->has_times)
            duration = MAX(duration, (input->last - input->first) / NS_PER_US + 1);
    }
    json_end(json);
    json_unsigned(json, "duration", duration);
}

static void put_texts(struct json *json, const char *key, const struct interner *texts)
{
    json_array(json, key);
    for (uint32_t i = 0; i < texts->values.count; i++)
        json_string(json, NULL, interned(texts, i));
    json_end(json);
}

static void put_threads_and_contexts(struct packer *packer)
{
    struct json *json = &packer->json;
    json_array(json, "threads");
    for (size_t i = 0; i < packer->history->tracks.count; i++) {
        const struct track *track = history_track(packer->history, i);
        json_object(json, NULL);
        json_string(json, "name", track->name);
        json_signed(json, "pid", track->pid);
        json_signed(json, "tid", track->tid);
        json_unsigned(json, "input", track->input);
        json_end(json);
    }
    json_end(json);
    json_array(json, "contexts");
    for (uint32_t i = 0; i < packer->contexts.values.count; i++) {
        const struct page_context *context = interned(&packer->contexts, i);
        json_object(json, NULL);
        json_unsigned(json, "thread", context->track);
        json_unsigned(json, "event", context->event);
        json_unsigned(json, "region", context->region);
        json_end(json);
    }
    json_end(json);
}

static void put_functions_and_spots(struct packer *packer)
{
    struct json *json = &packer->json;
    json_array(json, "functions");
    for (size_t i = 0; i < packer->functions->all.count; i++) {
        const struct function *function = &packer->functions->all.items[i];
        json_object(json, NULL);
        json_string(json, "name", function->name);
        json_string(json, "binary", function->binary);
        json_string(json, "kind", function_kind_name(function->kind));
        json_end(json);
    }
    json_end(json);
    json_array(json, "spots");
    for (uint32_t i = 0; i < packer->spots.values.count; i++) {
        const uint32_t *numbers = interned(&packer->spots, i);
        json_array(json, NULL);
        for (size_t at = 0; at < packer->spots.values.items[i].size / sizeof *numbers; at++)
            json_unsigned(json, NULL, numbers[at]);
        json_end(json);
    }
    json_end(json);
}

static int64_t earliest_recording(const struct history *history)
{
    int64_t earliest = INT64_MAX;
    vec_for_each (input, &history->inputs)
        if (input->about->modified)
            earliest = MIN(earliest, input->about->modified);
    return earliest;
}

byte_vec page_data(const struct history *history, const struct export_options *options)
{
    struct output data = output_to_memory();
    struct packer packer = {.history = history,
                            .options = options,
                            .json = json_to(&data, JSON_COMPACT),
                            .functions = &history->functions};
    struct json *json = &packer.json;
    char *title = history_title(history);
    json_object(json, NULL);
    json_string(json, "title", title);
    free(title);
    put_events(&packer);
    pack_stacks(&packer);
    pack_samples(&packer);
    pack_spans(&packer);

    put_inputs(&packer);
    put_texts(json, "warnings", options->warnings);
    json_array(json, "regions");
    for (uint32_t region = 0; region <= history->regions.all.count; region++)
        json_string(json, NULL, history_region_path(history, region));
    json_end(json);
    put_threads_and_contexts(&packer);
    put_functions_and_spots(&packer);
    put_excerpts(json, &packer.excerpts, !options->without_source, earliest_recording(history));
    json_end(json);
    put_char(&data, '\0');
    put_bytes(&data, packer.columns.items, packer.columns.count);

    vec_free(&packer.columns);
    vec_free(&packer.event_numbers);
    vec_free(&packer.spot_by_frame);
    interner_free(&packer.contexts);
    interner_free(&packer.spots);
    excerpts_free(&packer.excerpts);
    return data.buffer;
}
