/* Which events of different recordings are the same. */
#pragma once

#include "perfdata/metadata.h"

/* Returns the index in `merged` of an event of `own`, and adds it if it is new. One user's
 * "cycles:u" is another's "cycles", unless a recording has both. */
uint32_t merge_event(struct metadata *merged, const struct metadata *own,
                     const struct recorded_event *event);
