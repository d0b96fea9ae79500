/* Makes up the records that the kernel would have sent, had recording started earlier. They have
 * no time, so readers apply them at once. Each function appends to `out`. */
#pragma once

#include "host/host.h"
#include "perfdata/metadata.h"

#include <sys/types.h>

struct synthesizer {
    const struct host *host;
    const struct perf_event_attr *attr; /* gives the layout, and says whether data maps matter */
};

void synthesize_name(const struct synthesizer *synthesizer, pid_t pid, pid_t tid, const char *name,
                     byte_vec *out);
/* Its threads' names and its maps, as far as it is still there and this user may see them. */
void synthesize_process(const struct synthesizer *synthesizer, pid_t pid, byte_vec *out);
/* Says that from now on no thread is known to be running. This one has a time. */
void synthesize_pause(const struct synthesizer *synthesizer, byte_vec *out);
/* The kernel and its modules. Lists the kernel's build id in `metadata`. */
void synthesize_kernel(const struct synthesizer *synthesizer, struct metadata *metadata,
                       byte_vec *out);
