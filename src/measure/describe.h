/* Fills in the features with which a new recording describes its machine and itself. */
#pragma once

#include "events/descriptors.h"
#include "measure/sampling.h"
#include "perfdata/metadata.h"

/* Lists the open events as they are stored, or without `stored_as` as the kernel has them. The
 * tracker is no event of its own there: the first event answers to its ids too. */
void describe_events(struct metadata *metadata, const struct descriptors *set,
                     const struct sampling_options *stored_as);
void describe_vdso(struct metadata *metadata);
/* `command_line` ends with NULL. */
void describe_system(struct metadata *metadata, char *const *command_line);
/* Reads two files for each core, and one for each PMU. */
void describe_hardware(struct metadata *metadata, const struct host *host);
/* Ties the samples' clock to the time of day. */
void describe_clock(struct metadata *metadata, int clock);
/* Stores the formats of the events' tracepoints, if there are any. */
bool describe_tracepoints(struct metadata *metadata, const struct event_list *events,
                          const struct host *host, struct error *error);
/* Widens the stored times of the first and last sample to these. */
void describe_sample_times(struct metadata *metadata, uint64_t first, uint64_t last);
