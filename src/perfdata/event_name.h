/* Names an event from its attr as perf does, for recordings that store no names. */
#pragma once

#include "base/arena.h"

#include <linux/perf_event.h>

const char *derive_event_name(const struct perf_event_attr *attr, struct arena *arena);
