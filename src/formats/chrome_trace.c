/* The Trace Event Format, which Perfetto opens. Slices of one thread must nest, and a sampled call
 * need not nest with a region, so a thread's regions get a track of their own. */
#include "formats/writing.h"

/* Above the kernel's limit for ids. */
#define REGION_TRACK_OFFSET 5000000

struct tracer {
    struct output *out;
    const struct history *history;
    size_t events;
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
    struct output *out = tracer->out;
    put_json_text(out, tracer->events++ ? ",\n{\"ph\":" : "{\"ph\":", phase);
    put_json_number(out, ",\"pid\":", track_unique_id(track, track->pid));
    put_json_number(out, ",\"tid\":", track_unique_id(track, track->tid) + tid_offset);
    put_json_text(out, ",\"name\":", name);
}

static void put_microseconds(struct output *out, const char *key, uint64_t nanoseconds)
{
    put_format(out, ",\"%s\":", key);
    put_scaled(out, nanoseconds, 3);
}

static void put_track_name(struct tracer *tracer, const char *kind, const struct track *track,
                           int64_t tid_offset)
{
    char *name = xasprintf("%s%s", track->name, tid_offset ? " regions" : "");
    begin_event(tracer, "M", track, tid_offset, kind);
    put_json_text(tracer->out, ",\"args\":{\"name\":", name);
    put_text(tracer->out, "}}");
    free(name);
}

static void begin_call_event(struct tracer *tracer, const struct chart *chart, const char *phase)
{
    const struct function *function =
        &tracer->history->functions.all.items[vec_last(&chart->calls).function];
    begin_event(tracer, phase, chart->track, 0, function->name);
    put_json_text(tracer->out, ",\"cat\":", function_kind_name(function->kind));
    put_microseconds(tracer->out, "ts", chart->time);
}

static void end_calls(struct tracer *tracer, struct chart *chart, size_t kept)
{
    for (; chart->calls.count > kept; chart->calls.count--) {
        begin_call_event(tracer, chart, "E");
        put_json_number(tracer->out, ",\"args\":{\"weight\":",
                        (int64_t)(chart->amount - vec_last(&chart->calls).amount_before));
        put_text(tracer->out, "}}");
    }
}

/* A sample fills the time since the one before, unless that is more than twice its length. */
static void add_sample(struct tracer *tracer, struct chart *chart, const struct moment *moment,
                       const u32_vec *functions)
{
    uint64_t time =
        MAX(moment->time - track_source(tracer->history, chart->track)->first, chart->time);
    uint64_t length = moment_length(tracer->history, moment);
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
        vec_push(&chart->calls, (struct open_call){functions->items[i], chart->amount});
        begin_call_event(tracer, chart, "B");
        put_char(tracer->out, '}');
    }
    chart->time = time;
    chart->amount += moment_amount(tracer->history, moment);
}

static void put_calls(struct tracer *tracer)
{
    const struct history *history = tracer->history;
    moments_by_track split =
        history_split(history, profile_first_event(&history->profile, history->session));
    u32_vec functions = {0};
    for (size_t i = 0; i < split.count; i++) {
        const struct track *track = history_track(history, i);
        struct chart chart = {track};
        put_track_name(tracer, "thread_name", track, 0);
        if (track->pid == track->tid)
            put_track_name(tracer, "process_name", track, 0);
        vec_for_each (number, &split.items[i]) {
            const struct moment *moment = &history->moments.items[*number];
            functions_list(&history->functions, moment_stack(history, moment), &functions);
            add_sample(tracer, &chart, moment, &functions);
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
                    interned(&history->regions, span->region));
        put_microseconds(tracer->out, "ts", span->begin - track_source(history, track)->first);
        put_microseconds(tracer->out, "dur", span->end - span->begin);
        put_text(tracer->out, ",\"cat\":\"region\"}");
    }
}

void print_chrome_trace(struct output *out, const struct history *history,
                        const struct export_options *options)
{
    struct tracer tracer = {out, history};
    put_text(out, "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n");
    put_calls(&tracer);
    put_regions(&tracer);
    put_text(out, "\n]}\n");
}
