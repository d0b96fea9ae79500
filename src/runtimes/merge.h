/* Puts interpreted frames among the native ones of the same sample. Each goes just outside the
 * native frame that runs it, so the sampled instruction stays the first of the callchain. */
#pragma once

#include "runtimes/runtime.h"
#include "unwind/unwind.h"

/* Generated code that may be a function counts as a loop. */
enum native_role { NATIVE_OTHER, NATIVE_INTERPRETER, NATIVE_LOOP };

struct native_stack {
    const struct native_frame *frames; /* a stack pointer is 0 if it is unknown */
    const uint8_t *roles;              /* of each */
    size_t count;                      /* at least 1 */
    bool is_whole;
};

/* These append all the addresses to `chain`. */
void merge_frames(const struct native_stack *native, const struct interpreted_stack *interpreted,
                  u64_vec *chain);
/* For a stack that could not be read: `unknown` stands for each run of interpreted frames. */
void merge_unknown(const struct native_stack *native, uint64_t unknown, u64_vec *chain);
/* For frames that lie on the machine stack. Takes only those that the unwinder has passed through.
 * `unknown` stands for each that runs the loop or generated code, and is not among them. */
void merge_machine_frames(const struct native_stack *native,
                          const struct interpreted_stack *interpreted, uint64_t unknown,
                          u64_vec *chain);
