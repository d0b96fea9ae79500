/* The rings of each CPU. All events of one kind share one. */
#pragma once

#include "events/descriptors.h"
#include "ring/ring.h"

enum ring_kind { RING_SAMPLES, RING_OVERWRITTEN, RING_TRACKER, RING_KINDS };

struct cpu_rings {
    struct ring of[RING_KINDS];
};

struct rings {
    VEC(struct cpu_rings) by_cpu; /* a ring that is not mapped has no `control` */
    uint64_t least_filling_time;  /* of a ring for samples, in nanoseconds; 0 if it is unknown */
};

/* `size` is that of each sample ring; 0 chooses one that suits the events and this user's limits.
 * They leave memory to lock for one more ring of `spare` bytes on each CPU.
 * Call rings_unmap() even after a failure. */
bool rings_map(struct rings *rings, const struct descriptors *set, size_t size, size_t spare,
               struct error *error);
void rings_unmap(struct rings *rings);
