/* Machine code as text. Capstone is loaded on first use, and objdump takes over where it is missing
 * or does not know an instruction. */
#pragma once

#include "base/error.h"
#include "disassembly/instruction.h"

/* Fills an empty vector, in the order of addresses. The texts go into `arena`. */
bool disassemble(const struct machine_code *code, instruction_vec *instructions,
                 struct arena *arena, struct error *error);

enum branch_kind { BRANCH_NONE, BRANCH_JUMP, BRANCH_CALL };

struct direct_branch {
    enum branch_kind kind; /* BRANCH_NONE also if the target is only known at run time */
    uint64_t target;
};

struct direct_branch instruction_branch(const struct instruction *instruction, uint16_t machine);
