/* Disassembling with Capstone, which is loaded on first use. */
#pragma once

#include "disassembly/instruction.h"

/* Returns whether it knew every instruction. */
bool capstone_disassemble(const struct machine_code *code, instruction_vec *instructions,
                          struct arena *arena);

/* What to tell a user who has no disassembler. */
extern const char capstone_remedy[];
