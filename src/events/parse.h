/* perf's event grammar, which docs/events.md describes. */
#pragma once

#include "events/event.h"

#define EVENT_LIMIT 16384

/* Appends the events that `text` names. A mistake gets a caret under its place and the nearest
 * name, and leaves the list as it was. Naming a tracepoint mounts tracefs if that is needed. */
bool events_parse(struct event_list *list, const char *text, const struct host *host,
                  struct error *error);

/* Adds `filter` to the events from index `first` on that can take one. Fails if none can. */
bool events_add_filter(struct event_list *list, size_t first, const char *filter,
                       struct error *error);
