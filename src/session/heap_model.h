/* The sampled blocks of one recording, and all that happened to them. session/heap.h loads it. */
#pragma once

#include "perfdata/heap_log.h"
#include "session/sample.h"

struct heap_block {
    uint64_t allocated_at;
    uint64_t live, peak; /* the bytes that it holds at the end, and at the peak (heap_peak.h) */
    float chance;        /* with which it was sampled */
    uint8_t fold;        /* for heap_peak.h */
    bool is_chosen;      /* it was allocated within the chosen times */
};

struct heap_change {
    uint64_t time, bytes;
    uint32_t block;
    enum heap_step_kind kind; /* allocated, released or abandoned */
    size_t place;             /* in the file */
};

struct resident_size {
    uint64_t time, bytes;
};

struct heap {
    const struct origin *origin; /* NULL until it is loaded */
    struct map numbers;          /* id -> the block's, plus one */
    VEC(struct heap_block) blocks;
    VEC(struct heap_change) changes; /* in time order, up to the end of the chosen times */
    VEC(struct resident_size) resident;

    uint64_t first_time, last_time, peak_time;
    /* Whether what a process held as it ended counts as live. It does at the end of a run, where it
     * is what leaked, and not at a moment within one. */
    bool counts_abandoned;
    bool is_damaged; /* stays set from one origin to the next */
};

/* Brings its block's `live` up to date, and returns by how much that has grown, modulo 2^64. */
static inline uint64_t heap_apply(struct heap *heap, const struct heap_change *change)
{
    struct heap_block *block = &heap->blocks.items[change->block];
    uint64_t before = block->live;
    block->live =
        change->kind == HEAP_ALLOCATED ? change->bytes : before - MIN(change->bytes, before);
    return block->live - before;
}

/* Leaves in each `live` what its block holds after so many changes. */
static inline void heap_replay(struct heap *heap, size_t count, bool keeps_abandoned)
{
    vec_for_each (block, &heap->blocks)
        block->live = 0;
    for (size_t i = 0; i < count; i++)
        if (heap->changes.items[i].kind != HEAP_ABANDONED || !keeps_abandoned)
            heap_apply(heap, &heap->changes.items[i]);
}
