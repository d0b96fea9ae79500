/* Which samples a view looks at. */
#pragma once

#include "base/error.h"
#include "base/intern.h"
#include "host/cpus.h"
#include "perfdata/framer.h"
#include "regions/regions.h"

/* As typed. Each item of a vector is itself a list with commas, or file://PATH for one in a file.
 */
struct filter_options {
    text_vec pids, tids, comms, dsos, symbols, events, regions;
    const char *cpus, *times;
};

struct time_range {
    uint64_t first, last;
};

/* An empty set lets all pass. */
struct filter {
    struct interner pids, tids, comms, dsos, symbols, regions;
    VEC(bool) events; /* by index */
    cpu_set cpus;
    VEC(struct time_range) times;
    VEC(bool) region_verdicts; /* by index, as far as they have been asked for */
};

bool filter_compile(struct filter *filter, const struct filter_options *options,
                    const struct metadata *metadata, struct error *error);
/* Whether a record is of the chosen events, CPUs and times. */
bool filter_covers(const struct filter *filter, const struct record *record);
bool filter_covers_event(const struct filter *filter, const struct recorded_event *event);
/* Whether a region, which is NULL for none, is a chosen one or lies within one. */
bool filter_covers_region(struct filter *filter, const struct regions *regions,
                          const struct region *region);
/* Fails if a chosen region is not among them. */
bool filter_check_regions(const struct filter *filter, const struct regions *regions,
                          struct error *error);
void filter_free(struct filter *filter);
void filter_options_free(struct filter_options *options);

static inline bool filter_allows(const struct interner *set, const char *text)
{
    return !set->values.count || (text && is_interned(set, text, strlen(text)));
}

static inline bool filter_allows_id(const struct interner *set, int32_t id)
{
    return !set->values.count || is_interned(set, &id, sizeof id);
}
