/* Walks the frames of one of Python's thread states. */
#pragma once

#include "runtimes/python/code.h"

/* Appends them, innermost first. Fails if they are in the middle of a change, or no frames at all.
 */
bool python_walk_frames(const struct python_memory *python, struct code_cache *codes,
                        uint64_t state, struct interpreted_stack *stack);
