/* The bits are those of the kernel's asm/perf_regs.h, the numbers those of the System V ABIs. */
#include "arch/arch.h"

static const struct arch_register i386_registers[] = {
    {"AX", 0},  {"BX", 3},  {"CX", 1},  {"DX", 2},     {"SI", 6},  {"DI", 7},
    {"BP", 5},  {"SP", 4},  {"IP", 8},  {"FLAGS", -1}, {"CS", -1}, {"SS", -1},
    {"DS", -1}, {"ES", -1}, {"FS", -1}, {"GS", -1},
};

const struct arch arch_i386 = {
    .elf_machine = EM_386,
    .word_size = 4,
    .return_address = 8,
    .pc = 8,
    .sp = 4,
    .fp = 5,
    .address_mask = UINT32_MAX,
    .registers = i386_registers,
    .register_count = COUNT_OF(i386_registers),
};

static const struct arch_register x86_64_registers[] = {
    {"AX", 0},   {"BX", 3},   {"CX", 2},   {"DX", 1},     {"SI", 4},   {"DI", 5},
    {"BP", 6},   {"SP", 7},   {"IP", 16},  {"FLAGS", -1}, {"CS", -1},  {"SS", -1},
    {"DS", -1},  {"ES", -1},  {"FS", -1},  {"GS", -1},    {"R8", 8},   {"R9", 9},
    {"R10", 10}, {"R11", 11}, {"R12", 12}, {"R13", 13},   {"R14", 14}, {"R15", 15},
};

const struct arch arch_x86_64 = {
    .elf_machine = EM_X86_64,
    .word_size = 8,
    .return_address = 16,
    .pc = 16,
    .sp = 7,
    .fp = 6,
    .address_mask = UINT64_MAX,
    .registers = x86_64_registers,
    .register_count = COUNT_OF(x86_64_registers),
    .compat = &arch_i386,
};
