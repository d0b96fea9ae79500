/* Registers and memory in; frames, and the reason for stopping, out. */
#pragma once

#include "base/memory.h"
#include "tasks/space.h"
#include "unwind/generated.h"
#include "unwind/go_thread.h"
#include "unwind/rules.h"
#include "unwind/stack_end.h"

/* About what a record can hold. */
#define FRAME_LIMIT 8100

/* What a walk has seen of memory outside the kernel's copy, for whoever can supply that. */
struct stack_clues {
    bool went_beyond_copy;
    uint64_t interrupted_sp_at; /* where its last signal frame has the stack pointer; or 0 */
    uint64_t go_descriptor;     /* if it was truncated in Go code, the `g` of that; or 0 */
    bool has_go_callback;
};

struct unwind_input {
    const struct arch *arch; /* of the machine; NULL if it cannot be unwound */
    const struct address_space *space;
    const struct perf_event_attr *attr;
    const struct sample *sample;     /* gives the registers, and the kernel's copy of the stack */
    struct memory memory;            /* optional; is asked for whatever lies outside that copy */
    const struct go_thread *go;      /* optional */
    struct generated_code generated; /* optional */
    struct stack_clues *clues;       /* optional; is filled in */
};

static inline bool sample_can_be_unwound(const struct sample *sample)
{
    return sample->user_registers.values.count && sample->stack_space;
}

/* Replaces the content of `frames`, innermost first. */
enum stack_end unwind(struct rule_cache *rules, const struct unwind_input *input,
                      native_frame_vec *frames);

/* In a system call, the register that holds its first argument. */
uint64_t sampled_first_argument(const struct perf_event_attr *attr, const struct sample *sample);
/* Returns 0 if the sample lacks it. */
uint64_t sampled_stack_pointer(const struct arch *arch, const struct perf_event_attr *attr,
                               const struct sample *sample);
/* Those of user space. */
struct registers sampled_registers(const struct arch *arch, const struct perf_event_attr *attr,
                                   const struct sample *sample);
