/* What goes into a disassembler, and what comes out. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct machine_code {
    uint16_t machine; /* as ELF numbers them */
    uint64_t address;
    struct bytes bytes;
    bool intel_syntax;
};

struct instruction {
    uint64_t address;
    const char *mnemonic, *operands;
};

typedef VEC(struct instruction) instruction_vec;
