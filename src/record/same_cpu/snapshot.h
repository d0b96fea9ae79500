/* What was read of a thread at one sample. A zeroed one is empty. */
#pragma once

#include "base/memory.h"
#include "base/vec.h"

struct snapshot_part {
    uint64_t address;
    size_t offset, size; /* in `bytes` */
};

struct snapshot {
    int32_t tid;
    uint64_t time;                   /* of the sample */
    VEC(struct snapshot_part) parts; /* in ascending order, and none overlaps */
    byte_vec bytes;
    byte_vec findings; /* the client's own, such as the frames that it walked */
};

/* Takes the last `size` of `bytes` for the content at `address`. */
void snapshot_add_part(struct snapshot *snapshot, uint64_t address, size_t size);
/* The view lasts as long as the snapshot does not change. */
struct memory snapshot_memory(struct snapshot *snapshot);
/* Empties it, but keeps its buffers. */
void snapshot_clear(struct snapshot *snapshot);
void snapshot_free(struct snapshot *snapshot);
