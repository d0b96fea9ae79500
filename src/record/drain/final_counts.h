/* The losses that the events themselves have counted by the end. A ring that stays full never
 * reports its last losses, but its events know of them. */
#pragma once

#include "record/drain/drainer.h"

/* Appends a record with the total of each event that has lost samples. Returns how many records
 * about tasks and maps were lost. */
uint64_t take_final_counts(const struct descriptors *set, struct drainer *drainer, byte_vec *out);
