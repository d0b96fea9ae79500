/* The times that --time chooses in one recording. */
#pragma once

#include "base/error.h"
#include "session/sample.h"

struct time_range {
    uint64_t first, last; /* both are within it */
};

/* Ascending, and none touches another. Without any, all times are chosen. */
typedef VEC(struct time_range) time_ranges;

/* Takes seconds, or shares of the time between the recording's first and last sample. */
bool time_ranges_parse(time_ranges *ranges, const char *text, const struct metadata *metadata,
                       struct error *error);
/* An unknown time, 0, is always chosen. */
bool time_ranges_contain(const time_ranges *ranges, uint64_t time);
/* Returns whether any of a sample is chosen. A span is clipped to the first range that it overlaps,
 * and its values shrink in proportion. If it goes on from there, `rest` gets what is left. */
bool time_ranges_clip(const time_ranges *ranges, struct resolved_sample *sample,
                      struct resolved_sample *rest);
