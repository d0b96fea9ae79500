/* Disassembles with binutils' objdump. */
#pragma once

#include "disassembly/instruction.h"

/* Returns false if objdump is missing or cannot handle this machine. */
bool objdump_disassemble(const struct machine_code *code, instruction_vec *instructions,
                         struct arena *arena);
