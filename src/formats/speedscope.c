/* speedscope's own format, with a sampled profile for each thread. */
#include "formats/writing.h"

static const char *unit_of(const struct history *history, const struct recorded_event *event)
{
    enum weight_unit unit =
        history->session->weights.weight_choice ? history_unit(history, event) : 0;
    return unit == UNIT_NANOSECONDS    ? "nanoseconds"
           : unit == UNIT_MICROSECONDS ? "microseconds"
                                       : "none";
}

static void put_frames(struct output *out, const struct functions *functions)
{
    for (size_t i = 0; i < functions->all.count; i++) {
        const struct function *function = &functions->all.items[i];
        put_json_text(out, i ? ",{\"name\":" : "{\"name\":", function->name);
        put_json_text(out, ",\"file\":", function->file ?: function->binary);
        put_char(out, '}');
    }
}

/* Samples that follow each other with one stack are written as one. */
static void put_samples(struct output *out, const struct history *history, const u32_vec *numbers)
{
    u32_vec functions = {0};
    u64_vec weights = {0};
    uint64_t total = 0;
    uint32_t last_stack = 0;
    put_text(out, ",\"samples\":[");
    vec_for_each (number, numbers) {
        const struct moment *moment = &history->moments.items[*number];
        if (!weights.count || moment_stack(history, moment) != last_stack) {
            last_stack = moment_stack(history, moment);
            functions_list(&history->functions, last_stack, &functions);
            put_text(out, weights.count ? ",[" : "[");
            for (size_t i = 0; i < functions.count; i++)
                put_json_number(out, comma_unless_first(i), functions.items[i]);
            put_char(out, ']');
            vec_push(&weights, 0);
        }
        vec_last(&weights) += moment_amount(history, moment);
        total += moment_amount(history, moment);
    }
    put_text(out, "],\"weights\":[");
    for (size_t i = 0; i < weights.count; i++)
        put_json_number(out, comma_unless_first(i), (int64_t)weights.items[i]);
    put_json_number(out, "],\"startValue\":0,\"endValue\":", (int64_t)total);
    vec_free(&functions);
    vec_free(&weights);
}

void print_speedscope(struct output *out, const struct history *history,
                      const struct export_options *options)
{
    const struct recorded_event *event = profile_first_event(&history->profile, history->session);
    char *title = history_title(history);
    put_json_text(out, "{\"$schema\":", "https://www.speedscope.app/file-format-schema.json");
    put_json_text(out, ",\"exporter\":\"uncork " UNCORK_VERSION "\",\"name\":", title);
    put_text(out, ",\n\"shared\":{\"frames\":[");
    put_frames(out, &history->functions);
    put_text(out, "]},\n\"profiles\":[");

    moments_by_track split = history_split(history, event);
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
        put_text(out, written++ ? ",\n" : "");
        put_json_text(out, "{\"type\":\"sampled\",\"name\":", name);
        put_json_text(out, ",\"unit\":", unit_of(history, event));
        put_samples(out, history, &split.items[i]);
        put_char(out, '}');
        free(name);
    }
    put_json_number(out, "],\n\"activeProfileIndex\":", (int64_t)busiest);
    put_text(out, "}\n");
    history_split_free(&split);
    free(title);
}
