/* Decides from a thread's switch records whether it has run since a sample. A zeroed one is ready,
 * and any thread may use it. */
#pragma once

#include "record/same_cpu/switch_log.h"
#include "records/sample.h"

#include <stdatomic.h>

#define COPY_SIZE_CLASSES 4

struct proof {
    /* From a sample to its switch, by the size of the kernel's copy; 0 before the first. */
    atomic_uint_least64_t median_delays[COPY_SIZE_CLASSES];
};

/* To be called after the read. */
bool proves_read(struct proof *proof, const struct switch_log *switches,
                 const struct sample *sample);
