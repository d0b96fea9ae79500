/* Finds the functions and lines that run in one machine frame.
 *
 * A frame names its function by an address, which is only good until the collector moves that. So
 * two things must agree: the function, and the code or the bytecode that the frame is running. In
 * a late read both addresses may have been used again, but hardly by a script that is older than
 * the sample, so only those are named then. */
#pragma once

#include "runtimes/v8/chain.h"
#include "runtimes/v8/code.h"

struct v8_walk {
    const struct runtime_reading *reading;
    struct v8_stack stack;
    struct v8_codes *codes;
    struct code_range text; /* where the binary lies */
    struct interpreted_stack *out;
};

/* Each appends to `out`. The first is for a frame whose `pc` is known. */
void v8_name_caller(const struct v8_walk *walk, const struct v8_frame *frame);
void v8_name_innermost(const struct v8_walk *walk, const struct v8_frame *frame);
