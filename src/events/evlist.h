/* The answer to the control command `evlist`. */
#pragma once

#include "base/output.h"
#include "events/event.h"

/* `flag` is 0, 'v' for the attr, 'F' for the rate, or 'g' for groups. Writes no newline and escapes
 * nothing. Returns false for an event that is part of its leader's line. */
bool put_evlist_line(struct output *out, const struct event_list *list, const struct event *event,
                     char flag);
