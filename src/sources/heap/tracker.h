/* The part of --heap that runs in the pipeline. It follows the sampled blocks of each process, and
 * turns the shim's entries into samples and the log of perfdata/heap_log.h. It keeps only the
 * blocks that are held. A zeroed one is ready. */
#pragma once

#include "base/error.h"
#include "perfdata/framer.h"
#include "perfdata/heap_log.h"
#include "sources/heap/mapping_tree.h"
#include "sources/heap/shim/protocol.h"

enum heap_shortfall {
    HEAP_LACKS_SHIM,
    HEAP_HAS_OWN_MALLOC,
    HEAP_IS_GO,
    HEAP_IS_CONFINED,
    HEAP_SHORTFALLS
};

struct heap_tracker {
    struct map processes; /* by pid */
    struct heap_log_writer log;
    byte_vec records; /* to be stored with the next flush */
    char *warnings[HEAP_SHORTFALLS];
    _Atomic uint64_t parts_taken; /* for any thread to read */

    byte_vec entry; /* as far as its parts have come */
    struct heap_call call;
    mapped_range_vec removed;
};

/* These two take records in time order: the samples of heap_source.h, and all other records.
 *
 * The first returns true at an allocation. It then makes `sample` that of the allocation, with the
 * registers of HEAP_REGISTER_MASK and a stack of any size, which last until the next call. */
bool heap_tracker_add(struct heap_tracker *tracker, struct sample *sample);
void heap_tracker_notice(struct heap_tracker *tracker, const struct record *record);
/* Completes `records`, which the caller then empties. */
void heap_tracker_flush(struct heap_tracker *tracker);
/* Says the warnings that it has stored. */
void heap_tracker_note(const struct heap_tracker *tracker, const struct notes *notes);
void heap_tracker_free(struct heap_tracker *tracker);
