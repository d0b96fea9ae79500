/* Lets a runtime step out of the frames of its own code, which has no unwind tables. */
#pragma once

#include "base/vec.h"
#include "unwind/machine.h"

struct native_frame {
    /* The sampled instruction's address, or a caller's return address. Readers subtract 1 from
     * those to land in the call, so an address that no call precedes is given plus 1. */
    uint64_t pc;
    uint64_t sp; /* the frame's data lies from here up to its caller's `sp` */
};

typedef VEC(struct native_frame) native_frame_vec;

struct generated_frame {
    struct machine *machine; /* any register but the program counter may be unknown */
    bool is_in_call;         /* if not, it was interrupted, and may be only half built */
    /* Ends with this frame. It gains the lines that run in it, innermost first. */
    native_frame_vec *frames;
};

enum generated_step {
    GENERATED_FOREIGN, /* the code is another's, and nothing has changed */
    GENERATED_LEFT,    /* the registers are now the caller's */
    GENERATED_STUCK,   /* the caller cannot be proved */
};

struct generated_code {
    enum generated_step (*step)(void *context, const struct generated_frame *frame); /* optional */
    void *context;
};

/* Takes an address as tasks/interpreted.h lays them out. */
static inline void generated_frame_add(const struct generated_frame *frame, uint64_t line)
{
    struct native_frame added = {.pc = line + 1, .sp = vec_last(frame->frames).sp};
    vec_push(frame->frames, added);
}
