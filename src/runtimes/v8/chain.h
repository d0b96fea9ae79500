/* Finds V8's frames on a machine stack, by their frame pointers and their shape. It reads nothing
 * but the stack, and may find dead frames too: the unwinder has the last word. */
#pragma once

#include "runtimes/runtime.h"

/* Where a frame of JavaScript has these, from its frame pointer. */
enum v8_slot {
    V8_SLOT_CONTEXT = -8, /* in V8's other frames, their type */
    V8_SLOT_FUNCTION = -16,
    V8_SLOT_ARGUMENT_COUNT = -24,
    V8_SLOT_BYTECODE = -32, /* this and the next only if it is not optimised */
    V8_SLOT_OFFSET = -40,
};

struct v8_stack {
    struct memory_span copy; /* the kernel's */
    struct memory beyond;    /* optional */
    uint64_t sp;
};

struct v8_frame {
    uint64_t fp;
    uint64_t pc; /* that its callee returns to; 0 if the sample was taken in it, or just below */
    uint64_t return_address;
    uint64_t function; /* 0 if it is no frame of JavaScript */
    uint64_t shared;   /* for the caller's use */
};

typedef VEC(struct v8_frame) v8_frame_vec;

/* Returns 0 for what lies below the stack pointer, or cannot be read. */
uint64_t v8_stack_word(const struct v8_stack *stack, uint64_t address);

static inline uint64_t v8_slot(const struct v8_stack *stack, uint64_t fp, enum v8_slot slot)
{
    return v8_stack_word(stack, fp - (uint64_t)-slot);
}

/* Appends them, innermost first. `fp` may be any number. Returns false if there are too many. */
bool v8_find_frames(const struct v8_stack *stack, uint64_t fp, v8_frame_vec *frames);

/* Turns the registers into the caller's, if the frame pointer is that of one of V8's frames. The
 * unwinder alone would refuse a return address that the deoptimiser has made up, and is
 * misled by a builtin that builds its caller's frame. */
bool v8_leave_frame(struct machine *machine, bool is_in_call);
