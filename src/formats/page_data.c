/* Puts a history into the page. */
#include "base/clock.h"
#include "formats/excerpts.h"
#include "formats/page.h"
#include "formats/page_heap.h"
#include "formats/page_inputs.h"
#include "formats/page_processes.h"
#include "formats/page_waits.h"
#include "formats/writing.h"

struct page_context {
    uint32_t track, event, region;
};

struct packer {
    const struct history *history;
    struct page page;
    const struct functions *functions;
    u32_vec event_numbers; /* by index; only events with samples have one */
    struct interner contexts;
    struct interner spots; /* of function, file and line, from the outermost in */
    u32_vec spot_by_frame; /* + 1 */
    struct excerpts excerpts;
};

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

static void pack_samples(struct packer *packer)
{
    const struct history *history = packer->history;
    struct page *page = &packer->page;
    pack_varint(&page->columns, history->samples.count);
    PACK_INDEXES(page, sample, &history->samples, number_context(packer, sample));
    PACK_AMOUNTS(page, sample, &history->samples, page_time(history, sample->track, sample->end));
    PACK_AMOUNTS(page, sample, &history->samples,
                 page_time(history, sample->track, sample->end) -
                     page_time(history, sample->track, sample->begin));
    PACK_INDEXES(page, sample, &history->samples, sample_stack(history, sample));
    PACK_INDEXES(page, sample, &history->samples, number_spot(packer, sample));
    PACK_AMOUNTS(page, sample, &history->samples, sample->weight.samples);
    PACK_AMOUNTS(page, sample, &history->samples, sample->weight.value);
}

static void pack_spans(struct page *page, const struct history *history)
{
    struct stay {
        struct span span;
        enum thread_state state;
    };
    VEC(struct stay) stays = {0};
    vec_for_each (span, &history->spans)
        vec_push(&stays, (struct stay){.span = *span, .state = THREAD_RUNNING});
    vec_for_each (sample, &history->samples) {
        struct span wait = {.begin = sample->begin, .end = sample->end, .track = sample->track};
        if (sample->state != THREAD_RUNNING)
            vec_push(&stays, (struct stay){.span = wait, .state = sample->state});
    }
    pack_varint(&page->columns, stays.count);
    PACK_INDEXES(page, stay, &stays, stay->span.track);
    PACK_INDEXES(page, stay, &stays, stay->span.region);
    PACK_INDEXES(page, stay, &stays, stay->state);
    PACK_AMOUNTS(page, stay, &stays, page_time(history, stay->span.track, stay->span.begin));
    PACK_AMOUNTS(page, stay, &stays, stay->span.end - stay->span.begin);
    vec_free(&stays);
}

/* The mean microseconds that one of the event's samples of running code stands for. */
static double tick_of(const struct history *history, const struct recorded_event *event)
{
    uint64_t period = 0;
    uint64_t samples = 0;
    vec_for_each (sample, &history->samples) {
        if (sample->state == THREAD_RUNNING && sample_event(history, sample) == event) {
            period += sample->period;
            samples += sample->weight.samples;
        }
    }
    return samples ? (double)event_microseconds(event, period / samples) : 0;
}

static void put_events(struct packer *packer)
{
    const struct history *history = packer->history;
    struct page *page = &packer->page;
    json_array(&page->json, "events");
    uint32_t count = page_put_heap_events(page, history);
    vec_for_each (event, &history->session->source->metadata->events) {
        vec_push(&packer->event_numbers, event_is_heap(*event) ? 0 : count);
        if (!history->profile.events.items[(*event)->index].chosen.samples || event_is_heap(*event))
            continue;
        page_put_event(page, history_value_type(history, *event), tick_of(history, *event));
        count++;
    }
    if (!count)
        page_put_event(page, (struct value_type){.name = "no samples", .unit = UNIT_SAMPLES}, 0);
    json_end(&page->json);
}

static void put_regions(struct json *json, const struct history *history)
{
    json_array(json, "regions");
    vec_for_each (region, &history->regions.all) {
        json_object(json, NULL);
        json_string(json, "name", (*region)->name);
        json_unsigned(json, "parent", (*region)->parent ? (*region)->parent->index + 1 : 0);
        json_end(json);
    }
    json_end(json);
}

static void put_threads_and_contexts(struct packer *packer)
{
    struct json *json = &packer->page.json;
    json_array(json, "threads");
    for (size_t i = 0; i < packer->history->tracks.count; i++) {
        const struct track *track = history_track(packer->history, i);
        json_object(json, NULL);
        json_string(json, "name", track->name);
        json_string(json, "processName", track->process_name ?: "");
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
    struct json *json = &packer->page.json;
    json_array(json, "functions");
    vec_for_each (function, &packer->functions->all)
        page_put_function(&packer->page, function);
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

void print_page(struct output *out, const struct history *history,
                const struct export_options *options)
{
    struct packer packer = {.history = history, .functions = &history->functions};
    struct page *page = &packer.page;
    char *title = history_title(history);
    page_begin(page, title);
    put_events(&packer);
    page_pack_stacks(page, &history->functions.stacks.table);
    pack_samples(&packer);
    pack_spans(page, history);
    page_pack_heap(page, history);

    put_page_inputs(&page->json, history, options);
    page_put_texts(page, "warnings", options->warnings);
    page_put_texts(page, "notices", options->notices);
    put_regions(&page->json, history);
    put_page_processes(&page->json, history);
    put_page_waits(&page->json, history);
    put_threads_and_contexts(&packer);
    put_functions_and_spots(&packer);
    put_excerpts(&page->json, &packer.excerpts, !options->without_source,
                 earliest_recording(history));
    page_end(page, out);

    free(title);
    vec_free(&packer.event_numbers);
    vec_free(&packer.spot_by_frame);
    interner_free(&packer.contexts);
    interner_free(&packer.spots);
    excerpts_free(&packer.excerpts);
}
