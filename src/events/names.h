/* The events whose names are the same on every machine. */
#pragma once

#include "events/event.h"

struct generic_event {
    const char *name;
    const char *alias; /* or NULL */
    uint64_t config;
    uint32_t type;
    enum event_tool tool;
};

/* Knows every spelling that perf does. Only the numbers are filled in for a cache event. */
bool generic_event_find(const char *name, struct generic_event *found);

typedef VEC(struct generic_event) generic_event_vec;

/* All of them, under their usual names, which may point into `arena`. */
generic_event_vec generic_events(struct arena *arena);
