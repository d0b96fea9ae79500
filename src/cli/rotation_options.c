#include "cli/rotation_options.h"

#include "base/text.h"
#include "events/parse.h"

#define USUAL_FLIGHT_MEMORY (64 * MIB)
#define LEAST_FLIGHT_MEMORY (16 * KIB)
#define USUAL_PROBE_COST 0.05
#define SHORTEST_TIME (10 * NS_PER_MS)

static bool parse_time(void *field, const char *text, struct error *error)
{
    uint64_t *time = field;
    return (parse_duration(text, time) && *time >= SHORTEST_TIME) ||
           fail(error, "'%s' is not a time of at least 10ms, such as 500ms, 10s, 5m or 2h", text);
}

static bool parse_switching(void *field, const char *text, struct error *error)
{
    struct rotation_options *rotation = field;
    char *copy = xstrdup(text ?: "signal");
    bool ok = true;
    rotation->switching.is_given = true;
    for (char *rest = copy, *item; ok && (item = next_item(&rest, ","));) {
        uint64_t time;
        if (text_equal(item, "signal"))
            continue;
        if (parse_duration(item, &time))
            ok = parse_time(&rotation->switching.interval_ns, item, error);
        else if (parse_u64(item, &time) || !parse_size(item, &rotation->switching.size) ||
                 !rotation->switching.size)
            ok = fail(error, "'%s' is neither signal, a size such as 100M, nor a time such as 30s",
                      item);
    }
    free(copy);
    return ok;
}

static bool parse_memory(void *field, const char *text, struct error *error)
{
    return parse_size_option(field, text, error) && (*(uint64_t *)field >= LEAST_FLIGHT_MEMORY ||
                                                     fail(error, "'%s' is less than 16K", text));
}

static bool parse_trigger(void *field, const char *text, struct error *error)
{
    struct trigger_options *triggers = field;
    return region_limit_parse(vec_extend(&triggers->regions, 1), text, error);
}

static bool parse_probe_cost(void *field, const char *text, struct error *error)
{
    double *limit = field;
    char *number = xstrndup(text, strlen(text) - ends_with(text, "%"));
    bool ok = parse_decimal(number, limit) && *limit > 0 && *limit <= 100;
    free(number);
    *limit /= 100;
    return ok || fail(error, "'%s' is not a percentage above 0 and up to 100", text);
}

#define FIELD(member) offsetof(struct rotation_options, member)
const struct option rotation_option_table[] = {
    OPTION(0, "flight", "TIME", flight.window_ns, parse_time,
           "keep the last TIME in memory, and write it to FILE.TIMESTAMP\nat SIGUSR2, a snapshot "
           "command, a --trigger and the end"),
    OPTION(0, "flight-memory", "SIZE", flight.memory_limit, parse_memory,
           "the most to keep (default: 64M)"),
    OPTION(0, "trigger", "REGION>TIME", triggers, parse_trigger,
           "also when a region has run that long"),
    OPTION(
        0, "max-probe-cost", "PERCENT", probe_cost_limit, parse_probe_cost,
        "take the probes of --region-fn off if they take more of the\nprogram's time (default: 5 with --flight, otherwise 100)"),
    FLAG(0, "overwrite", overwrites, "keep only the newest samples that the rings hold"),
    {0, "switch-output", "WHEN", "start a new file at SIGUSR2 (`signal`), a size or an interval",
     parse_switching, 0, VALUE_ATTACHED},
    OPTION(0, "switch-output-event", "EVENTS", switch_events, parse_text_list_option,
           "or whenever one of these happens"),
    OPTION(0, "switch-max-files", "N", file_limit, parse_positive_option,
           "keep only the newest N files"),
    FLAG(0, "timestamp-filename", stamps_name, "call the file FILE.TIMESTAMP"),
    ACCEPTED(0, "tail-synthesize", VALUE_NONE),
    {0},
};

static bool switches(const struct rotation_options *rotation)
{
    return rotation->switching.is_given || rotation->switch_events.count;
}

const char *rotation_options_contradiction(const struct rotation_options *rotation, bool appends)
{
    bool flies = rotation->flight.window_ns;
    if (flies && (rotation->overwrites || rotation->switching.is_given))
        return "--flight has a window and triggers of its own: leave out --overwrite and --switch-output";
    if (!flies && rotation->flight.memory_limit)
        return "--flight-memory needs --flight";
    if (!flies && !switches(rotation) && (rotation->triggers.regions.count || rotation->file_limit))
        return "--trigger and --switch-max-files need --flight or --switch-output";
    if (appends && (flies || switches(rotation) || rotation->stamps_name))
        return "-A adds to one file, so it excludes options that name files after the time";
    return NULL;
}

static bool add_switch_events(const struct rotation_options *rotation,
                              struct recorder_options *recorder, struct error *error)
{
    struct event_list *events = recorder->measurement.events;
    recorder->first_trigger_event = events->all.count;
    vec_for_each (text, &rotation->switch_events)
        if (!events_parse(events, *text, recorder->measurement.open.host, error))
            return false;
    recorder->past_trigger_events = events->all.count;
    for (size_t i = recorder->first_trigger_event; i < events->all.count; i++) {
        struct event *event = &events->all.items[i];
        if (!(event->given & GIVEN_PERIOD))
            event->attr.sample_period = 1;
        event->attr.write_backward = 0;
        event->call_graph = event->call_graph ?: "no";
        event->given |= GIVEN_PERIOD | GIVEN_OVERWRITE | GIVEN_CALL_GRAPH;
    }
    return true;
}

bool rotation_options_apply(struct rotation_options *rotation, struct recorder_options *recorder,
                            struct error *error)
{
    const struct file_options *file = &recorder->file;
    struct segment_options files = {.path = file->path,
                                    .if_exists = file->if_exists,
                                    .compression_level = file->compression_level,
                                    .file_limit = rotation->file_limit,
                                    .notes = recorder->measurement.open.notes};
    struct sampling_options *sampling = &recorder->sampling;
    struct trigger_options *triggers = &recorder->triggers;
    bool flies = rotation->flight.window_ns;
    bool has_overwrite_rings = sampling->overwrites = rotation->overwrites;
    vec_for_each (event, &recorder->measurement.events->all)
        has_overwrite_rings |= event->attr.write_backward;
    if (flies && has_overwrite_rings)
        return fail(error, "--flight drains its rings as they fill: leave out the overwrite term");

    recorder->measurement.regions.cost_limit = rotation->probe_cost_limit;
    if (flies && !rotation->probe_cost_limit)
        recorder->measurement.regions.cost_limit = USUAL_PROBE_COST;

    *triggers = rotation->triggers;
    triggers->on_request =
        flies || switches(rotation) || (has_overwrite_rings && !rotation->stamps_name);
    triggers->interval_ns = rotation->switching.interval_ns;
    triggers->merges_bursts = flies;

    if (flies) {
        /* A trigger's time must be comparable with those of the samples. */
        sampling->clock = sampling->has_clock ? sampling->clock : CLOCK_MONOTONIC;
        sampling->has_clock = true;
        sampling->is_sparing = true;           /* it runs for days, and the cost follows the rate */
        files.if_exists = IF_EXISTS_OVERWRITE; /* the plain name is never used */
        rotation->sink.flight =
            flight_of(files, (struct flight_options){.window_ns = rotation->flight.window_ns,
                                                     .memory_limit = rotation->flight.memory_limit
                                                                         ?: USUAL_FLIGHT_MEMORY,
                                                     .clock = sampling->clock,
                                                     .warnings = &notes_to_stderr});
        recorder->sink = &rotation->sink.flight.sink;
    } else if (switches(rotation) || rotation->stamps_name) {
        rotation->sink.series = series_of(files, rotation->switching.size);
        recorder->sink = &rotation->sink.series.sink;
    }
    return add_switch_events(rotation, recorder, error);
}

void rotation_options_free(struct rotation_options *rotation)
{
    vec_free(&rotation->switch_events);
    vec_free(&rotation->triggers.regions);
}
