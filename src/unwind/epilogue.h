/* An unwind rule for x86 code that has no tables. It follows the code from an instruction to the
 * function's return, and sees what that will do to the stack. */
#pragma once

#include "dwarf/cfi.h"

struct epilogue_search {
    const struct elf_file *file;
    const struct arch *arch;
    /* Whether the function at an address keeps the stack aligned as the ABI asks. */
    bool (*keeps_abi)(void *context, uint64_t address);
    void *context;
};

/* Returns a rule of RULE_FROM_CODE or RULE_FROM_JUMP, or NULL if no way out was found. */
const struct cfi_rule *epilogue_rule(const struct epilogue_search *search, uint64_t address,
                                     bool is_return_address, struct interner *kept);
/* Whether a function can end by jumping to an address that its code does not show. */
bool epilogue_has_computed_jump(const struct epilogue_search *search, uint64_t function);
