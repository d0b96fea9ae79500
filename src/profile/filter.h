/* Which samples a view looks at. */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "host/cpus.h"
#include "perfdata/framer.h"

/* As typed. Each item of a vector is itself a list with commas, or file://PATH for one in a file.
 */
struct filter_options {
    text_vec pids, tids, comms, dsos, symbols, events;
    const char *cpus, *times;
};

struct time_range {
    uint64_t first, last;
};

/* An empty set lets all pass. */
struct filter {
    struct interner pids, tids, comms, dsos, symbols;
    VEC(bool) events; /* by index */
    cpu_set cpus;
    VEC(struct time_range) times;
};

bool filter_compile(struct filter *filter, const struct filter_options *options,
                    const struct metadata *metadata, struct error *error);
/* Whether a record is of the chosen events, CPUs and times. */
bool filter_covers(const struct filter *filter, const struct record *record);
bool filter_covers_event(const struct filter *filter, const struct recorded_event *event);
bool filter_allows(const struct interner *set, const char *text);
bool filter_allows_id(const struct interner *set, int32_t id);
void filter_free(struct filter *filter);
void filter_options_free(struct filter_options *options);
