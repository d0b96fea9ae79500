/* What became of the sampled blocks of one recording, and so what its heap samples count for. */
#pragma once

#include "perfdata/heap_log.h"
#include "session/times.h"

struct heap_block {
    uint64_t allocated_at;
    uint64_t live, peak; /* the bytes that it holds at the end, and at the peak */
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

/* Replaces what it had. The origin's metadata must be complete. */
void heap_load(struct heap *heap, const struct origin *origin, const time_ranges *times);
/* Sets the values of a sample of the heap event. */
void heap_weigh(const struct heap *heap, struct resolved_sample *sample);
/* The number of its block plus one, or 0 if the log lacks it. */
uint32_t heap_block_number(const struct heap *heap, const struct resolved_sample *sample);
/* How many allocations it stands for, even if they were made before its file begins. */
uint64_t heap_objects(const struct resolved_sample *sample);
/* What a heap sample with that value adds to the variance of a sum. */
double heap_variance(const struct resolved_sample *sample, uint64_t value);
/* How far a sum with that variance may be off, at 95% confidence. */
double margin_of_error(double variance);
void heap_free(struct heap *heap);
