/* Names generated code while it is sampled, as of each sample's time.
 *
 * A recording gives each place in a binary one name. So where an address that has been named comes
 * to hold another function, a made-up MMAP2 record maps another generation of the binary there.
 * Set the first fields of a zeroed one to start. */
#pragma once

#include "record/pipeline/symbolizer.h"
#include "record/process/process_table.h"
#include "unwind/stack.h"

struct jit_symbolizer {
    struct process_table *held;
    struct tasks *tasks;
    name_request_vec *requests; /* gains the names, which last as long as the symbolizer */

    struct map processes;
    VEC(struct map) named; /* by binary: address -> function */
    int64_t clock_offset;  /* from the records' clock to the monotonic one */
    bool knows_clock;
};

/* Tells it that a record with that time had been written by that monotonic time. */
void jit_symbolizer_compare_clocks(struct jit_symbolizer *symbolizer, uint64_t record_time,
                                   uint64_t seen_at);
/* Takes the frames of a sample, and appends to `out` the records that must precede it. */
void jit_symbolizer_add(struct jit_symbolizer *symbolizer, const struct record *record,
                        const struct location *frames, size_t count, byte_vec *out);
/* Looks once more for the names that are missing: some runtimes write them only as they end. */
void jit_symbolizer_finish(struct jit_symbolizer *symbolizer);
void jit_symbolizer_free(struct jit_symbolizer *symbolizer);
