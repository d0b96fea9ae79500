/* Runs x86 instructions on symbols instead of numbers. What a register holds is kept in terms of
 * the registers and the memory at the start, so it can be turned into an unwind rule. */
#pragma once

#include "arch/x86_decode.h"
#include "dwarf/cfi.h"

#define X86_STORE_LIMIT 32

/* `offset` from a term. The first terms are the registers at the start. */
struct x86_value {
    uint32_t term;
    int32_t offset;
};

/* The other terms, shared by all paths through the code: the word that lay at an address at the
 * start, or a number that is not known. */
struct x86_terms {
    const struct arch *arch;
    VEC(struct x86_value) addresses;
};

struct x86_state {
    struct x86_value registers[X86_REGISTER_COUNT];
    struct {
        struct x86_value address, value;
    } stores[X86_STORE_LIMIT];
    size_t store_count;
};

struct x86_state x86_state_at_start(void);
/* Applies all but its effect on the course of the program. A call returns, as the ABI has it. */
void x86_state_apply(struct x86_state *state, struct x86_terms *terms,
                     const struct x86_instruction *instruction);
/* The rule that leads from the start to the caller, if a return came now; or NULL. */
const struct cfi_rule *x86_state_return(struct x86_state *state, struct x86_terms *terms,
                                        enum rule_origin origin, struct interner *kept);

static inline bool x86_same(struct x86_value a, struct x86_value b)
{
    return a.term == b.term && a.offset == b.offset;
}
