/* Connects the parts of --off-cpu: the looks at blocked threads, the reads of the locks that
 * sampled threads hold, and what the pipeline needs to know of both. */
#pragma once

#include "record/pipeline/wait_rewriter.h"
#include "sources/waits/blocked_sampler.h"

struct off_cpu {
    struct blocked_sampler sampler;
    struct lock_reader locks;
    struct wait_recording recording; /* for the pipeline */
};

#define OFF_CPU_UNUSED ((struct off_cpu){.sampler = BLOCKED_SAMPLER_OFF})

struct off_cpu_options {
    const struct descriptors *descriptors;
    const struct metadata *live;
    struct same_cpu *same_cpu;         /* or NULL */
    struct interpreters *interpreters; /* or NULL */
};

/* Does nothing unless the events have one for waits. It must not move from now on. */
bool off_cpu_open(struct off_cpu *off_cpu, const struct off_cpu_options *options,
                  struct error *error);
/* For the drain, once the sampler has followed all of a round. */
void off_cpu_tend(struct off_cpu *off_cpu, byte_vec *round);
