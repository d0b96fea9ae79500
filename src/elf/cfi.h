/* Call frame information: how to get from an instruction's registers to its caller's. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"
#include "elf/dwarf.h"

/* A value is `offset` from the canonical frame address (CFA), or the result of an expression. */
struct cfi_value {
    const Dwarf_Op *operations; /* or NULL */
    uint32_t operation_count;
    int32_t offset;
};

struct cfi_step {
    struct cfi_value value;
    uint8_t target;  /* a register */
    bool is_address; /* the register was saved there */
};

enum rule_origin {
    RULE_FROM_TABLES,
    RULE_FROM_CODE, /* worked out from the instructions up to a return */
    RULE_FROM_JUMP, /* the same, up to a computed jump that may be a tail call */
    /* With these, the rest of a rule is empty. */
    RULE_ON_OTHER_STACK,
    RULE_MISSING,
};

/* A register without a step keeps its value, but the stack pointer becomes the CFA. */
struct cfi_rule {
    struct cfi_value cfa; /* here the offset is from `cfa_register` */
    uint8_t cfa_register, return_register;
    bool is_outermost;
    bool is_signal_frame;
    bool is_planted; /* its return address starts a function; no call left it there */
    bool is_plain;   /* each step loads from the frame, so their order does not matter */
    uint8_t origin;
    uint8_t step_count;
    struct cfi_step steps[];
};

/* Returns NULL if `cfi` is, or has nothing for `address`. */
const struct cfi_rule *cfi_rule_at(Dwarf_CFI *cfi, uint64_t address, const struct arch *arch,
                                   struct arena *arena);
bool cfi_covers(Dwarf_CFI *cfi, uint64_t address);
/* Whether a function starts at `address`, or the rule changes there. */
bool cfi_row_starts_at(Dwarf_CFI *cfi, uint64_t address);

/* Joins a rule and its steps. */
struct cfi_rule *cfi_rule_keep(struct cfi_rule rule, const struct cfi_step *steps,
                               struct arena *arena);
