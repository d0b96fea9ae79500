/* How many threads are running at each sample, from the records of context switches. A zeroed one
 * is ready. */
#pragma once

#include "session/sample.h"

/* In a switch that the recorder makes up at a pause, after which any thread may have stopped. */
#define EVERY_THREAD (-1)

struct preemption {
    int32_t tid;
    uint64_t time;
};

struct parallelism {
    bool is_recorded;             /* for the caller to set; if not, it need not call the others */
    struct map running;           /* by tid */
    VEC(struct preemption) brief; /* of those, the ones that have only just lost their CPU */
    u64_vec remainders; /* by event: the fraction that its latencies so far lack, in 32 bits */
};

bool has_switch_records(const struct metadata *metadata);

/* Takes the records that are no samples, in time order. */
void parallelism_apply(struct parallelism *parallelism, const struct record *record);
/* Sets a sample's parallelism and latency. */
void parallelism_weigh(struct parallelism *parallelism, struct resolved_sample *sample);
void parallelism_free(struct parallelism *parallelism);
