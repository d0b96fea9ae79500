/* Starts a recording with the content of an earlier one. The earlier file is only read, so nothing
 * that goes wrong later can harm it. */
#pragma once

#include "perfdata/reader.h"
#include "perfdata/writer.h"

struct earlier_run {
    struct reader *reader;
    struct map new_ids; /* for its ids that the new run uses for another event */
    int compression_level;
    uint64_t samples;
};

/* Adds its ids, binaries and times to `metadata`. Refuses one whose events are not the same. */
bool earlier_run_open(struct earlier_run *run, const char *path, struct metadata *metadata,
                      const struct notes *notes, struct error *error);
bool earlier_run_copy(struct earlier_run *run, struct writer *writer, struct error *error);
void earlier_run_close(struct earlier_run *run);
