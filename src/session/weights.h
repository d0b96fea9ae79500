/* What a sample counts for. */
#pragma once

#include "base/error.h"
#include "perfdata/framer.h"

enum weight_choice {
    WEIGH_AS_USUAL, /* by period, but a view that usually counts samples still does */
    WEIGH_SAMPLES,
    WEIGH_PERIOD,
    WEIGH_TIME, /* wall-clock microseconds, running and waiting */
};

enum wait_kind { WAIT_NONE, WAIT_SLEEPING, WAIT_PREEMPTED };

struct weights {
    enum weight_choice weight_choice;
    const struct recorded_event *clock; /* by time: the event that waits are shown with */
};

/* A recording with waits is usually weighed by time. Fails if time is wanted and none is known. */
bool weights_set(struct weights *weights, enum weight_choice wanted,
                 const struct metadata *metadata, struct error *error);
uint64_t weights_weigh(const struct weights *weights, const struct record *sample);
/* Whether that event's weights are microseconds. One that tells no time keeps its period. */
bool weights_give_time(const struct weights *weights, const struct recorded_event *event);

/* The event to show an event's samples under. */
const struct recorded_event *weights_section(const struct weights *weights,
                                             const struct recorded_event *event);

bool event_counts_nanoseconds(const struct recorded_event *event);
enum wait_kind wait_kind_of(const struct record *sample);
