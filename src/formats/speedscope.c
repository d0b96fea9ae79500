/* speedscope's own format, with a sampled profile for each thread. */
#include "formats/writing.h"

static const char *unit_of(const struct history *history, const struct recorded_event *event)
{
    enum unit unit = weights_single_unit(&history->session->weights, event->index);
    return unit == UNIT_NANOSECONDS    ? "nanoseconds"
           : unit == UNIT_MICROSECONDS ? "microseconds"
           : unit == UNIT_BYTES        ? "bytes"
                                       : "none";
}

static void put_frames(struct json *json, const struct functions *functions)
{
    json_array(json, "frames");
    vec_for_each (function, &functions->all) {
        json_object(json, NULL);
        json_string(json, "name", function->name);
        json_string(json, "file", function->file ?: function->binary);
        json_end(json);
    }
    json_end(json);
}

/* Samples that follow each other with one stack are written as one. */
static void put_samples(struct json *json, const struct history *history, const u32_vec *numbers)
{
    u32_vec functions = {0};
    u64_vec weights = {0};
    uint64_t total = 0;
    uint32_t last_stack = 0;
    json_array(json, "samples");
    vec_for_each (number, numbers) {
        const struct history_sample *sample = &history->samples.items[*number];
        if (!weights.count || sample_stack(history, sample) != last_stack) {
            last_stack = sample_stack(history, sample);
            functions_list(&history->functions, last_stack, &functions);
            json_array(json, NULL);
            vec_for_each (function, &functions)
                json_unsigned(json, NULL, *function);
            json_end(json);
            vec_push(&weights, 0);
        }
        vec_last(&weights) += sample_amount(history, sample);
        total += sample_amount(history, sample);
    }
    json_end(json);
    json_array(json, "weights");
    vec_for_each (weight, &weights)
        json_unsigned(json, NULL, *weight);
    json_end(json);
    json_unsigned(json, "startValue", 0);
    json_unsigned(json, "endValue", total);
    vec_free(&functions);
    vec_free(&weights);
}

void print_speedscope(struct output *out, const struct history *history,
                      const struct export_options *options)
{
    const struct recorded_event *event = profile_first_event(&history->profile);
    char *title = history_title(history);
    struct json json = json_to(out, JSON_COMPACT);
    json_object(&json, NULL);
    json_string(&json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(&json, "exporter", "uncork " UNCORK_VERSION);
    json_string(&json, "name", title);
    json_break(&json, "");
    json_object(&json, "shared");
    put_frames(&json, &history->functions);
    json_end(&json);
    json_break(&json, "");
    json_array(&json, "profiles");

    samples_by_track split = history_split(history, event);
    size_t written = 0;
    size_t busiest = 0;
    size_t most = 0;
    for (size_t i = 0; i < split.count; i++) {
        if (!split.items[i].count)
            continue;
        if (split.items[i].count > most) {
            most = split.items[i].count;
            busiest = written;
        }
        char *name = track_title(history, history_track(history, i));
        if (written++)
            json_break(&json, "");
        json_object(&json, NULL);
        json_string(&json, "type", "sampled");
        json_string(&json, "name", name);
        json_string(&json, "unit", unit_of(history, event));
        put_samples(&json, history, &split.items[i]);
        json_end(&json);
        free(name);
    }
    json_end(&json);
    json_break(&json, "");
    json_unsigned(&json, "activeProfileIndex", busiest);
    json_end(&json);
    history_split_free(&split);
    free(title);
}
