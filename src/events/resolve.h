/* Finds what an event's name stands for, among the kernel's generic events, the PMUs in sysfs,
 * the tracepoints and the vendor's names, in that order. */
#pragma once

#include "events/parser.h"

/* Appends the events that it stands for, with their terms applied. */
bool resolve_event(struct parser *parser, const struct written_event *written);
