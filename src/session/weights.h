/* Which of a sample's values a view adds up, and under which event it shows the sum. */
#pragma once

#include "base/error.h"
#include "session/sample.h"

enum unit {
    UNIT_SAMPLES,
    UNIT_EVENTS,
    UNIT_NANOSECONDS,
    UNIT_MICROSECONDS,
    UNIT_BYTES,
    UNIT_ALLOCATIONS
};

struct value_type {
    const char *name; /* of the event, as views show it */
    enum unit unit;
};

/* What some samples add up to. */
struct weight {
    uint64_t samples;
    uint64_t value;
};

static inline void weight_add(struct weight *sum, struct weight more)
{
    sum->samples += more.samples;
    sum->value += more.value;
}

static inline bool value_is_of_heap(enum value_index value)
{
    return value >= VALUE_LIVE;
}

/* What --weight asks for. A zeroed one asks for nothing. */
struct weight_choice {
    bool is_given;
    enum value_index value;
};

bool weight_choice_parse(struct weight_choice *choice, const char *name, struct error *error);

/* How one event's samples are weighed and shown. */
struct event_weight {
    const struct recorded_event *shown_as; /* itself, or the event whose samples they join */
    enum value_index value;
    struct value_type type;
};

struct weights {
    const struct metadata *metadata;
    struct weight_choice choice; /* a recording with waits is weighed by time unless it is given */
    const struct recorded_event *clock; /* by time: the event that waits join */
    VEC(struct event_weight) by_event;

    bool joins_cores;
    struct interner names, common_names; /* with and without a kind of core */
    u32_vec first_events;                /* by common name */
};

/* With `joins_cores`, the events of a hybrid processor's kinds of core are shown as one. Fails if
 * no event tells the chosen value. */
bool weights_init(struct weights *weights, struct weight_choice choice, bool joins_cores,
                  const struct metadata *metadata, struct error *error);
void weights_free(struct weights *weights);

/* For weights_of(): a pipe may list more events as it is read. */
void weights_add_events(struct weights *weights);

static inline const struct event_weight *weights_of(struct weights *weights, uint32_t event)
{
    if (event >= weights->by_event.count)
        weights_add_events(weights);
    return &weights->by_event.items[event];
}

/* Where a stack gets just one number, as in folded text, that is its samples unless a value has
 * been chosen, or they are of the heap. */
static inline bool weights_single_is_value(struct weights *weights, uint32_t event)
{
    return weights->choice.is_given || value_is_of_heap(weights_of(weights, event)->value);
}

static inline uint64_t weights_single(struct weights *weights, uint32_t event, struct weight weight)
{
    return weights_single_is_value(weights, event) ? weight.value : weight.samples;
}

enum unit weights_single_unit(struct weights *weights, uint32_t event);

bool event_counts_nanoseconds(const struct recorded_event *event);
/* How long a sample with that period stands for; 0 if its event tells no time. */
uint64_t event_microseconds(const struct recorded_event *event, uint64_t period);
