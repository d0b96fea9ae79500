/* The Trace Event Format, which Perfetto opens. Slices of one thread must nest, and a sampled call
 * need not nest with a region, so a thread's regions get a track of their own. */
#include "formats/writing.h"

/* Above the kernel's limit for ids. */
#define REGION_TRACK_OFFSET 5000000

struct tracer {
    struct json json;
    const struct history *history;
};

struct open_call {
    uint32_t function;
    uint64_t amount_before;
};

/* A thread's calls, as far as its samples have been read. */
struct chart {
    const struct track *track;
    VEC(struct open_call) calls;
    uint64_t time, amount;
};

static void begin_event(struct tracer *tracer, const char *phase, const struct track *track,
                        int64_t tid_offset, const char *name)
{
    struct json *json = &tracer->json;
    json_break(json, "");
    json_object(json, NULL);
    json_string(json, "ph", phase);
    json_signed(json, "pid", track_unique_id(track, track->pid));
    json_signed(json, "tid", track_unique_id(track, track->tid) + tid_offset);
    json_string(json, "name", name);
}

static void put_microseconds(struct tracer *tracer, const char *key, uint64_t nanoseconds)
{
    json_scaled(&tracer->json, key, nanoseconds, 3);
}

static void put_track_name(struct tracer *tracer, const char *kind, const struct track *track,
                           int64_t tid_offset)
{
    begin_event(tracer, "M", track, tid_offset, kind);
    json_object(&tracer->json, "args");
    json_string_format(&tracer->json, "name", "%s%s", track->name, tid_offset ? " regions" : "");
    json_end(&tracer->json);
    json_end(&tracer->json);
}

static void begin_call_event(struct tracer *tracer, const struct chart *chart, const char *phase)
{
    const struct function *function =
        &tracer->history->functions.all.items[vec_last(&chart->calls).function];
    begin_event(tracer, phase, chart->track, 0, function->lone_name);
    json_string(&tracer->json, "cat", function_kind_name(function->kind));
    put_microseconds(tracer, "ts", chart->time);
}

static void end_calls(struct tracer *tracer, struct chart *chart, size_t kept)
{
    for (; chart->calls.count > kept; chart->calls.count--) {
        begin_call_event(tracer, chart, "E");
        json_object(&tracer->json, "args");
        json_unsigned(&tracer->json, "weight",
                      chart->amount - vec_last(&chart->calls).amount_before);
        json_end(&tracer->json);
        json_end(&tracer->json);
    }
}

/* A sample fills the time since the one before, unless that is more than twice its length. */
static void add_sample(struct tracer *tracer, struct chart *chart,
                       const struct history_sample *sample, const u32_vec *functions)
{
    uint64_t time =
        MAX(sample->end - track_input(tracer->history, chart->track)->first, chart->time);
    uint64_t length = sample_length(tracer->history, sample);
    if ((time - chart->time) / 2 > length) {
        end_calls(tracer, chart, 0);
        chart->time = time - length;
    }
    size_t shared = 0;
    while (shared < MIN(chart->calls.count, functions->count) &&
           chart->calls.items[shared].function == functions->items[shared])
        shared++;
    end_calls(tracer, chart, shared);
    for (size_t i = shared; i < functions->count; i++) {
        vec_push(&chart->calls, (struct open_call){.function = functions->items[i],
                                                   .amount_before = chart->amount});
        begin_call_event(tracer, chart, "B");
        json_end(&tracer->json);
    }
    chart->time = time;
    chart->amount += sample_amount(tracer->history, sample);
}

static void put_calls(struct tracer *tracer)
{
    const struct history *history = tracer->history;
    samples_by_track split = history_split(history, profile_first_event(&history->profile));
    u32_vec functions = {0};
    for (size_t i = 0; i < split.count; i++) {
        const struct track *track = history_track(history, i);
        struct chart chart = {.track = track};
        put_track_name(tracer, "thread_name", track, 0);
        if (track->pid == track->tid)
            put_track_name(tracer, "process_name", track, 0);
        vec_for_each (number, &split.items[i]) {
            const struct history_sample *sample = &history->samples.items[*number];
            functions_list(&history->functions, sample_stack(history, sample), &functions);
            add_sample(tracer, &chart, sample, &functions);
        }
        end_calls(tracer, &chart, 0);
        vec_free(&chart.calls);
    }
    vec_free(&functions);
    history_split_free(&split);
}

static void put_regions(struct tracer *tracer)
{
    const struct history *history = tracer->history;
    vec_for_each (span, &history->spans) {
        const struct track *track = history_track(history, span->track);
        if (span == history->spans.items || span[-1].track != span->track)
            put_track_name(tracer, "thread_name", track, REGION_TRACK_OFFSET);
        begin_event(tracer, "X", track, REGION_TRACK_OFFSET,
                    history_region_path(history, span->region));
        put_microseconds(tracer, "ts", span->begin - track_input(history, track)->first);
        put_microseconds(tracer, "dur", span->end - span->begin);
        json_string(&tracer->json, "cat", "region");
        json_end(&tracer->json);
    }
}

void print_chrome_trace(struct output *out, const struct history *history,
                        const struct export_options *options)
{
    struct tracer tracer = {.json = json_to(out, JSON_COMPACT), .history = history};
    json_object(&tracer.json, NULL);
    json_string(&tracer.json, "displayTimeUnit", "ms");
    json_array(&tracer.json, "traceEvents");
    put_calls(&tracer);
    put_regions(&tracer);
    json_break(&tracer.json, "");
    json_end(&tracer.json);
    json_end(&tracer.json);
}
