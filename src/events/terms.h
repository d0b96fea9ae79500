/* Applies the terms between an event's slashes, as in cpu/event=0x3c,period=1000/. */
#pragma once

#include "events/parser.h"

/* `pmu` may be NULL. `alias_name` is a name of that PMU's to apply first, or NULL. */
bool terms_apply(struct parser *parser, const struct written_event *written, const struct pmu *pmu,
                 const char *alias_name, struct event *event);
