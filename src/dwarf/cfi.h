/* Call frame information: how to get from an instruction's registers to its caller's. */
#pragma once

#include "base/intern.h"
#include "dwarf/frames.h"

/* A value is `offset` from the canonical frame address (CFA), or the result of an expression. */
struct cfi_value {
    const uint8_t *expression; /* or NULL */
    uint32_t size;
    int32_t offset;
};

struct cfi_step {
    struct cfi_value value;
    uint32_t target;     /* a register */
    uint32_t is_address; /* the register was saved there */
};

enum rule_origin {
    RULE_FROM_TABLES,
    RULE_FROM_CODE, /* worked out from the instructions up to a return */
    RULE_FROM_JUMP, /* the same, up to a computed jump that may be a tail call */
    /* With these, the rest of a rule is empty. */
    RULE_ON_OTHER_STACK,
    RULE_MISSING,
    /* Frames of Go's runtime that take more than their rule. */
    RULE_GO_SAVED_SP, /* the CFA may be on another stack */
    RULE_GO_SYSTEM_STACK,
    RULE_GO_MORE_STACK,
    RULE_GO_CALLBACK,
    RULE_GO_SCHEDULER,
};

/* A register without a step keeps its value, but the stack pointer becomes the CFA.
 * Neither a rule nor a step has padding, so their bytes can be a key. */
struct cfi_rule {
    struct cfi_value cfa; /* here the offset is from `cfa_register` */
    uint8_t cfa_register, return_register;
    bool is_outermost; /* with RULE_MISSING, that is only presumed */
    bool is_signal_frame;
    bool is_planted; /* its return address starts a function; no call left it there */
    uint8_t origin;
    uint16_t step_count;
    /* If all steps just load from the frame: a bit for each target, and the extreme offsets. */
    uint64_t loaded;
    int32_t lowest, highest;
    struct cfi_step steps[];
};

/* A rule, and the code for which it holds. */
struct cfi_row {
    const struct cfi_rule *rule;
    uint64_t start, size;
};

/* Rules last as long as `kept`, where equal ones are stored once: a large program has a few
 * hundred. The row has no rule if `table` is NULL, or has nothing for `address`. */
struct cfi_row cfi_row_at(struct frame_table *table, uint64_t address, const struct arch *arch,
                          struct interner *kept);
bool cfi_covers(struct frame_table *table, uint64_t address);
/* Whether a function starts at `address`, or the rule changes there. */
bool cfi_row_starts_at(struct frame_table *table, uint64_t address);

/* Joins a rule and its steps. */
const struct cfi_rule *cfi_rule_keep(const struct cfi_rule *draft, const struct cfi_step *steps,
                                     struct interner *kept);
struct cfi_value cfi_expression_keep(struct bytes expression, struct interner *kept);
