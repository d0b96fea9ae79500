/* Which samples a view looks at. Events, CPUs, times and regions narrow the recording. Threads,
 * binaries and symbols only hide samples, so percentages are still of all of them. */
#pragma once

#include "host/cpus.h"
#include "session/frames.h"
#include "session/times.h"

/* As typed. Each item of a vector is a list with commas, or file://PATH for a list in a file. */
struct filter_options {
    text_vec pids, tids, comms, dsos, symbols, events, regions;
    const char *cpus, *times;
    bool samples_only; /* leaves out the CPU time that has none */
};

/* An empty set lets all pass. */
struct filter {
    bool drops_samples, hides_samples, samples_only;
    bool has_dropped_sums; /* of waits, which have no time to be chosen by */
    struct interner pids, tids, comms, dsos, symbols, regions;
    struct interner everyday_symbols; /* those that are aliases, as symbols/everyday.h has them */
    VEC(bool) events;                 /* by index */
    cpu_set cpus;
    VEC(time_ranges) times;    /* by origin */
    VEC(bool) region_verdicts; /* by index, as far as they have been asked for */
    struct map name_verdicts;  /* by `struct names`, plus one */
};

/* Fills a zeroed filter. Each input must then be added, which fails if it lacks what is asked. */
bool filter_compile(struct filter *filter, const struct filter_options *options,
                    const struct metadata *metadata, struct error *error);
bool filter_add_origin(struct filter *filter, const struct filter_options *options,
                       const struct origin *origin, struct error *error);
/* Fails if a chosen region is not among these. */
bool filter_check_regions(const struct filter *filter, const struct regions *regions,
                          struct error *error);
void filter_free(struct filter *filter);
void filter_options_free(struct filter_options *options);

/* Whether a sample is of the chosen events, CPUs and regions. */
bool filter_covers(struct filter *filter, const struct regions *regions,
                   const struct resolved_sample *sample);
/* Whether a record that is no sample is of the chosen CPUs and times. */
bool filter_covers_record(const struct filter *filter, const struct record *record);
/* Whether a region is a chosen one, or lies within one. */
bool filter_covers_region(const struct filter *filter, const struct region *region);

/* As time_ranges_clip(). */
static inline bool filter_clip(struct filter *filter, struct resolved_sample *sample,
                               struct resolved_sample *rest)
{
    const time_ranges *times = &filter->times.items[sample->origin->number];
    bool drops_sum = times->count && !sample->end && sample->state != THREAD_RUNNING;
    filter->has_dropped_sums |= drops_sum;
    return !drops_sum && time_ranges_clip(times, sample, rest);
}

bool filter_shows_thread(const struct filter *filter, const struct thread *thread,
                         const char *name);
bool filter_shows_frame(struct filter *filter, struct symbols *symbols, const struct frame *frame);
