/* What `script` prints for the counts of `stat record`. */
#pragma once

#include "base/output.h"
#include "stat/count_file.h"

/* A zeroed one is ready, and must not move once it has been used. */
struct script_counts {
    struct count_reader file;
    struct count_table table;
    struct counts previous;
    bool has_heading, is_damaged;
    struct error damage;
};

/* Takes each record that is no sample. The last of a round prints a line for each count. */
void script_counts_add(struct script_counts *counts, const struct metadata *metadata,
                       const char *name, const struct record *record, struct output *out);
void script_counts_free(struct script_counts *counts);
