/* Finds what the chosen blocks hold when they hold the most.
 *
 * The highest point of an estimate is too high: of all moments, it picks the one at which the most
 * blocks happened to be sampled. So this cross-validates. It divides the samples into folds, and
 * takes each fold at the moment that the other folds find highest. */
#pragma once

#include "session/heap_model.h"

/* Sets `peak` of each block, and the time of the peak. Changes their `live`. */
void heap_find_peak(struct heap *heap);
