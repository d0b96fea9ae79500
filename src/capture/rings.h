/* Two rings for each CPU: one for the samples of all events, and one for the tracker. */
#pragma once

#include "events/descriptors.h"
#include "ring/ring.h"

struct cpu_rings {
    struct ring samples, tracker;
};

struct rings {
    VEC(struct cpu_rings) by_cpu; /* a ring that is not mapped has no `control` */
};

/* `size` is that of each sample ring; 0 chooses one that suits the events and this user's limits.
 * Call rings_unmap() even after a failure. */
bool rings_map(struct rings *rings, const struct descriptors *set, size_t size,
               struct error *error);
void rings_unmap(struct rings *rings);
