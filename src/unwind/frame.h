/* One frame of a stack. Most are a place in a binary, whose names are looked up later. */
#pragma once

#include "binaries/binary.h"

enum frame_kind {
    FRAME_NATIVE, /* machine code in user space, compiled ahead or generated */
    FRAME_KERNEL,
    FRAME_INTERPRETED, /* a line of a function that an interpreter runs */
    FRAME_LABEL,       /* no code, but a name such as [sleeping] */
};

struct frame {
    uint64_t address;          /* as perf shows it */
    uint64_t offset;           /* of the instruction, in `binary`; without one, the address */
    struct binary *binary;     /* or NULL */
    const struct names *names; /* if it brings its own, as a label does; otherwise NULL */
    enum frame_kind kind;
    bool is_after_call;     /* `address` is one past `offset` */
    bool is_in_interpreter; /* native code that only serves to run interpreted code */
};

typedef VEC(struct frame) frame_vec;

static inline bool frame_is_generated(const struct frame *frame)
{
    return frame->binary && frame->binary->key.kind == BINARY_JIT;
}

/* Whether two frames are the same code, wherever their processes have loaded it. */
static inline bool is_same_code(const struct frame *a, const struct frame *b)
{
    return a->offset == b->offset && a->binary == b->binary && a->names == b->names &&
           a->kind == b->kind;
}

static inline bool is_same_frame(const struct frame *a, const struct frame *b)
{
    return a->address == b->address && a->is_after_call == b->is_after_call && is_same_code(a, b);
}
