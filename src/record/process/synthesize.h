/* Makes up the records that the kernel would have sent, had recording started earlier. They have
 * no time, so readers apply them at once. Each function appends to `out`. */
#pragma once

#include "host/host.h"
#include "perfdata/metadata.h"

#include <sys/types.h>

struct running {
    const struct host *host;
    const struct perf_event_attr *attr; /* gives the layout, and says whether data maps matter */
};

void running_add_name(const struct running *running, pid_t pid, pid_t tid, const char *name,
                      byte_vec *out);
/* Its threads' names and its maps, as far as it is still there and this user may see them. */
void running_add_process(const struct running *running, pid_t pid, byte_vec *out);
/* The kernel and its modules. Lists the kernel's build id in `metadata`. */
void running_add_kernel(const struct running *running, struct metadata *metadata, byte_vec *out);
