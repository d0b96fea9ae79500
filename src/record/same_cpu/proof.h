/* Decides whether a thread has run since a sample. Any reader may use it. */
#pragma once

#include "record/same_cpu/switch_log.h"
#include "records/sample.h"

#include <stdatomic.h>

#define COPY_SIZE_CLASSES 4

struct proof {
    int clock;
    /* From a sample to its switch, by the size of the kernel's copy; 0 before the first. */
    atomic_uint_least64_t median_delays[COPY_SIZE_CLASSES];
};

/* For a thread that has no switch log yet; otherwise zeroed. */
struct proof_start {
    uint64_t time;
    long own_switches;
};

/* These come just before and just after the read. */
struct proof_start proof_begin(const struct proof *proof, const struct switch_log *switches);
bool proves_read(struct proof *proof, struct proof_start start, const struct switch_log *switches,
                 const struct sample *sample);
