/* Splits x86 code into instructions: enough to follow jumps and the stack pointer, and no more. */
#pragma once

#include "base/common.h"

/* Registers go by their numbers in instructions. */
enum { X86_AX, X86_CX, X86_DX, X86_BX, X86_SP, X86_BP, X86_REGISTER_COUNT = 16, X86_NO_BASE };

/* Opcodes behind 0F, behind 0F 38 and 0F 3A, and behind a vector prefix. */
enum { X86_ESCAPED = 0x100, X86_OTHER = 0x200 };

struct x86_instruction {
    uint8_t size;
    uint16_t opcode;
    bool is_wide;    /* works on whole words */
    uint8_t reg;     /* from the opcode or from ModRM */
    uint8_t variant; /* those bits of ModRM, where they extend the opcode */
    /* The other operand: the register `base`, or memory at `displacement` from it. */
    uint8_t base;
    bool is_memory, has_index;
    int32_t displacement;
    int32_t immediate;
};

/* Fails on what is cut short or no instruction. */
bool x86_decode(struct bytes code, bool is_64_bit, struct x86_instruction *instruction);

static inline bool x86_is_call(const struct x86_instruction *instruction)
{
    return instruction->opcode == 0xe8 ||
           (instruction->opcode == 0xff && instruction->variant == 2);
}

/* A conditional one. */
static inline bool x86_is_branch(const struct x86_instruction *instruction)
{
    uint16_t opcode = instruction->opcode;
    return opcode >> 4 == 7 || opcode >> 4 == (X86_ESCAPED + 0x80) >> 4 || opcode >> 2 == 0xe0 >> 2;
}

/* A return, a jump or a trap. */
static inline bool x86_never_falls_through(const struct x86_instruction *instruction)
{
    uint16_t opcode = instruction->opcode;
    return opcode == 0xc2 || opcode == 0xc3 || opcode == 0xe9 || opcode == 0xeb || opcode == 0xcc ||
           opcode == 0xf4 || opcode == X86_ESCAPED + 0x0b ||
           (opcode == 0xff && instruction->variant == 4);
}
