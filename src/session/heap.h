/* What became of the sampled blocks of one recording, and so what its heap samples count for. */
#pragma once

#include "session/heap_model.h"
#include "session/times.h"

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
