/* An attr's fields that are not zero, under the names that perf prints. */
#pragma once

#include "base/output.h"

#include <linux/perf_event.h>

/* A line for each, as in `perf stat -vv`. */
void put_attr_table(struct output *out, const struct perf_event_attr *attr);
/* "type: 1, size: 128, …", as in `perf evlist -v`. */
void put_attr_line(struct output *out, const struct perf_event_attr *attr);
