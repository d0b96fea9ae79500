/* Whether a thread may read its own hardware counter with an instruction, such as rdpmc. */
#pragma once

#include "host/host.h"

#include <linux/perf_event.h>

/* Returns whether that is safe to try, and then has made the attr ask for it where it must. The
 * kernel has the last word, in the first page of the event's mapping. */
bool user_reads_request(struct perf_event_attr *attr, const struct host *host);
