/* Gives the interpreted frames in callchains what a reader needs: a made-up mapping of each source
 * file in each process that runs it, and a name for each line. */
#pragma once

#include "record/interpreters/interpreters.h"
#include "symbols/embedded.h"
#include "tasks/tasks.h"

struct interpreted_symbolizer {
    struct interpreters *interpreters; /* optional */
    struct process_table *processes;
    struct tasks *tasks;
    uint64_t generation;     /* tells this run's source files from those of others */
    struct name_table names; /* for the caller to take */

    struct map named;       /* addresses */
    struct map whole_names; /* by the address of a function with a partial one */
    struct interner texts;
};

/* Takes a sample with its final callchain, and appends to `out` the records that must precede it.
 */
void interpreted_symbolizer_add(struct interpreted_symbolizer *symbolizer,
                                const struct record *record, byte_vec *out);
void interpreted_symbolizer_free(struct interpreted_symbolizer *symbolizer);
