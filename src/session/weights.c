#include "session/weights.h"

#include "base/clock.h"
#include "base/text.h"
#include "perfdata/heap_log.h"
#include "perfdata/wait.h"
#include "session/hybrid.h"

bool event_counts_nanoseconds(const struct recorded_event *event)
{
    const struct perf_event_attr *attr = &event->attr;
    return attr->type == PERF_TYPE_SOFTWARE &&
           (attr->config == PERF_COUNT_SW_CPU_CLOCK || attr->config == PERF_COUNT_SW_TASK_CLOCK ||
            event_is_wait(event));
}

/* Cycles pass whenever a thread runs, so at a set frequency each sample stands for equal time. */
static bool ticks_steadily(const struct perf_event_attr *attr)
{
    uint32_t counter = (uint32_t)attr->config;
    return attr->type == PERF_TYPE_HARDWARE && attr->freq && attr->sample_freq &&
           (counter == PERF_COUNT_HW_CPU_CYCLES || counter == PERF_COUNT_HW_REF_CPU_CYCLES);
}

static bool tells_time(const struct recorded_event *event)
{
    return event_counts_nanoseconds(event) || ticks_steadily(&event->attr);
}

uint64_t event_microseconds(const struct recorded_event *event, uint64_t period)
{
    uint64_t ns = event_counts_nanoseconds(event) ? period
                  : ticks_steadily(&event->attr)  ? NS_PER_S / event->attr.sample_freq
                                                  : 0;
    return (ns + NS_PER_US / 2) / NS_PER_US;
}

static bool is_of_running_code(const struct recorded_event *event)
{
    return !event_is_wait(event) && !event_is_heap(event);
}

static const struct {
    const char *name;
    enum unit unit;
    bool (*is_told_by)(const struct recorded_event *event); /* NULL if every event tells it */
    const char *title; /* that its event is shown as, or NULL */
} values[VALUE_COUNT] = {
    [VALUE_SAMPLES] = {"samples", UNIT_SAMPLES},
    [VALUE_PERIOD] = {"period", UNIT_EVENTS},
    [VALUE_TIME] = {"time", UNIT_MICROSECONDS, tells_time},
    [VALUE_LATENCY] = {"latency", UNIT_EVENTS, is_of_running_code},
    [VALUE_BLAME] = {"blame", UNIT_MICROSECONDS, tells_time, "blame"},
    [VALUE_LIVE] = {"live", UNIT_BYTES, event_is_heap, "live heap"},
    [VALUE_PEAK] = {"peak", UNIT_BYTES, event_is_heap, "peak heap"},
    [VALUE_ALLOCATED] = {"allocated", UNIT_BYTES, event_is_heap, "allocated bytes"},
    [VALUE_ALLOCATIONS] = {"allocations", UNIT_ALLOCATIONS, event_is_heap, "allocations"},
};

bool weight_choice_parse(struct weight_choice *choice, const char *name, struct error *error)
{
    choice->is_given = true;
    for (choice->value = 0; choice->value < VALUE_COUNT; choice->value++)
        if (text_equal(name, values[choice->value].name))
            return true;
    error_set(error, 0, "'%s' is none of", name);
    for (size_t i = 0; i < VALUE_COUNT; i++)
        error_append(error, "%s %s", !i ? "" : i + 1 < VALUE_COUNT ? "," : " and", values[i].name);
    return false;
}

static bool check_heap(enum value_index value, const struct metadata *metadata, struct error *error)
{
    if (!metadata_has_heap(metadata))
        return fail(error, "this recording has no heap: for --weight %s, record with --heap",
                    values[value].name);
    return value >= VALUE_ALLOCATED || !metadata->is_streamed ||
           fail(error, "--weight %s needs to know how the recording ends: save it to a file first",
                values[value].name);
}

static bool check_blame(const struct recorded_event *waits, const struct metadata *metadata,
                        struct error *error)
{
    if (!waits || !(waits->attr.sample_type & PERF_SAMPLE_AUX))
        return fail(error, "this recording does not tell who held locks: for --weight blame, "
                           "record with --off-cpu");
    return !metadata->is_streamed ||
           fail(error, "--weight blame needs to know how each wait ends: save it to a file first");
}

bool weights_init(struct weights *weights, struct weight_choice choice, bool joins_cores,
                  const struct metadata *metadata, struct error *error)
{
    const struct recorded_event *clock = NULL;
    const struct recorded_event *waits = NULL;
    vec_for_each (event, &metadata->events) {
        if (event_is_wait(*event))
            waits = *event;
        else if (!clock && tells_time(*event))
            clock = *event;
    }
    if (waits && !choice.is_given)
        choice = (struct weight_choice){.is_given = true, .value = VALUE_TIME};
    *weights = (struct weights){.metadata = metadata, .choice = choice, .joins_cores = joins_cores};
    bool is_by_time =
        choice.is_given && (choice.value == VALUE_TIME || choice.value == VALUE_BLAME);
    weights->clock = is_by_time ? clock ?: waits : NULL;
    weights_add_events(weights);
    if (choice.is_given && value_is_of_heap(choice.value))
        return check_heap(choice.value, metadata, error);
    if (choice.is_given && choice.value == VALUE_BLAME)
        return check_blame(waits, metadata, error);
    return !is_by_time || weights->clock ||
           fail(error, "no event of this recording tells time: for --weight time, "
                       "record cpu-clock, cycles at a frequency, or --off-cpu");
}

/* An event that does not tell the chosen value keeps its period, and the heap what is live. */
static enum value_index value_for(const struct weights *weights, const struct recorded_event *event)
{
    enum value_index chosen = weights->choice.value;
    bool is_told = !values[chosen].is_told_by || values[chosen].is_told_by(event);
    if (weights->choice.is_given && is_told)
        return chosen;
    if (event_is_heap(event))
        return weights->metadata->is_streamed ? VALUE_ALLOCATED : VALUE_LIVE;
    return VALUE_PERIOD;
}

static enum unit unit_of(enum value_index value, const struct recorded_event *event)
{
    if (text_equal(event->name, FOLDED_EVENT))
        return UNIT_SAMPLES;
    return (value == VALUE_PERIOD || value == VALUE_LATENCY) && event_counts_nanoseconds(event)
               ? UNIT_NANOSECONDS
               : values[value].unit;
}

static void weigh_by(struct event_weight *weight, enum value_index value)
{
    weight->value = value;
    weight->type.unit = unit_of(value, weight->shown_as);
    weight->type.name = values[value].title ?: weight->type.name;
}

/* Kinds of core run at different speeds, so their cycles add up only as time. An event that is
 * listed twice joins only once, or its samples would count double. */
static void join_other_cores(struct weights *weights, const struct recorded_event *event)
{
    size_t known = weights->names.values.count;
    if (intern_text_id(&weights->names, event->name) < known)
        return;
    char *common = hybrid_common_name(event->name);
    uint32_t id = intern_text_id(&weights->common_names, common ?: event->name);
    free(common);
    if (id == weights->first_events.count) {
        vec_push(&weights->first_events, event->index);
        return;
    }
    struct event_weight *first = &weights->by_event.items[weights->first_events.items[id]];
    first->type.name = interned(&weights->common_names, id);
    if (!weights->choice.is_given && ticks_steadily(&event->attr) && tells_time(first->shown_as))
        weigh_by(first, VALUE_TIME);
    weights->by_event.items[event->index] = *first;
}

void weights_add_events(struct weights *weights)
{
    while (weights->by_event.count < weights->metadata->events.count) {
        const struct recorded_event *event =
            weights->metadata->events.items[weights->by_event.count];
        struct event_weight *weight = vec_extend(&weights->by_event, 1);
        weight->shown_as = weights->clock && event_is_wait(event) ? weights->clock : event;
        weight->type.name = event->name;
        weigh_by(weight, value_for(weights, event));
        if (weights->joins_cores)
            join_other_cores(weights, event);
    }
}

enum unit weights_single_unit(struct weights *weights, uint32_t event)
{
    return weights_single_is_value(weights, event) ? weights_of(weights, event)->type.unit
                                                   : UNIT_SAMPLES;
}

void weights_free(struct weights *weights)
{
    vec_free(&weights->by_event);
    interner_free(&weights->names);
    interner_free(&weights->common_names);
    vec_free(&weights->first_events);
}
