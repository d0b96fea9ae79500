/* Steps out of code that has no unwind tables. Whatever is tried must lead to mapped code, and
 * where that has a file, to just after a call that can have led here. */
#pragma once

#include "tasks/space.h"
#include "unwind/machine.h"
#include "unwind/rules.h"

struct guess {
    struct rule_cache *rules;
    const struct address_space *space;
    const struct cfi_rule *rule; /* as read from the code; NULL for generated code */
    struct binary *callee;       /* of the frame below, or NULL if this one was interrupted */
};

/* Leaves the registers as they were if it fails. */
bool step_by_guess(struct machine *machine, const struct guess *guess);
/* The same, for a rule from tables that reads the frame's address from below the stack pointer,
 * where the kernel does not copy. */
bool step_from_red_zone(struct machine *machine, const struct guess *guess);
/* The same, for a rule from tables that finds the frame by a register that is not known. */
bool step_by_frame_size(struct machine *machine, const struct guess *guess);

/* Pops words up to the next one that looks like a return address into a file, and makes it the
 * program counter. Each word but 0 takes one from `budget`. */
bool skip_to_return_address(struct machine *machine, const struct guess *guess, size_t *budget);
