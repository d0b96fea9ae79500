/* Names generated code while it is sampled, as of each sample's time.
 *
 * A recording gives each place in a binary one name. So where an address that has been named comes
 * to hold another function, a made-up MMAP2 record maps another generation of the binary there. A
 * process that reuses a pid starts with a new generation too. */
#pragma once

#include "record/pipeline/symbolizer.h"
#include "record/process/process_table.h"
#include "unwind/stack.h"

struct jit_symbolizer {
    struct process_table *table;
    struct tasks *tasks;
    name_request_vec *requests; /* gains the names, which last as long as the symbolizer */

    struct map processes;  /* by pid, as of the last record */
    VEC(struct map) named; /* by binary: address -> struct given_name */
    struct interner given_names;
    int64_t clock_offset; /* from the records' clock to the monotonic one */
    bool knows_clock;
};

struct jit_symbolizer jit_symbolizer_of(struct process_table *table, struct tasks *tasks,
                                        name_request_vec *requests);
/* Tells it that a record with that time had been written by that monotonic time. */
void jit_symbolizer_compare_clocks(struct jit_symbolizer *symbolizer, uint64_t record_time,
                                   uint64_t seen_at);
/* Takes the records other than samples, before `tasks` does. A map may gain a generation. */
void jit_symbolizer_apply(struct jit_symbolizer *symbolizer, struct record *record);
/* Takes the frames of a sample, and appends to `out` the records that must precede it. */
void jit_symbolizer_add(struct jit_symbolizer *symbolizer, const struct record *record,
                        const struct frame *frames, size_t count, byte_vec *out);
/* These look once more for the names that are missing, since some runtimes write them only as they
 * end. The first then forgets the process. */
void jit_symbolizer_release(struct jit_symbolizer *symbolizer, const struct live_process *ended);
void jit_symbolizer_finish(struct jit_symbolizer *symbolizer);
void jit_symbolizer_free(struct jit_symbolizer *symbolizer);
