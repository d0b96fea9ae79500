/* The sampled blocks that are held at some point of a recording, for a file that starts there.
 * A zeroed one is empty. */
#pragma once

#include "perfdata/framer.h"
#include "tasks/tasks.h"

struct heap_snapshot {
    struct map blocks; /* by id */
    uint64_t time;     /* of that point: the latest of any record, unless the owner knows better */
    uint64_t resident;
    bool has_heap;
};

/* Takes any records. A block's sample and its steps in the log may come in either order. */
void heap_snapshot_apply(struct heap_snapshot *snapshot, const struct record *record);
/* Appends the records that carry the blocks over. `tasks` are those that the file starts with. */
void heap_snapshot_describe(const struct heap_snapshot *snapshot, const struct metadata *stored,
                            const struct tasks *tasks, byte_vec *out);
void heap_snapshot_free(struct heap_snapshot *snapshot);
