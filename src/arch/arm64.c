/* The kernel's bits and DWARF's numbers are the same here. */
#include "arch/arch.h"

static const struct arch_register registers[] = {
    {"x0", 0},   {"x1", 1},   {"x2", 2},   {"x3", 3},   {"x4", 4},   {"x5", 5},   {"x6", 6},
    {"x7", 7},   {"x8", 8},   {"x9", 9},   {"x10", 10}, {"x11", 11}, {"x12", 12}, {"x13", 13},
    {"x14", 14}, {"x15", 15}, {"x16", 16}, {"x17", 17}, {"x18", 18}, {"x19", 19}, {"x20", 20},
    {"x21", 21}, {"x22", 22}, {"x23", 23}, {"x24", 24}, {"x25", 25}, {"x26", 26}, {"x27", 27},
    {"x28", 28}, {"x29", 29}, {"lr", 30},  {"sp", 31},  {"pc", 32},
};

const struct arch arch_arm64 = {
    .elf_machine = EM_AARCH64,
    .word_size = 8,
    .pc = 32,
    .sp = 31,
    .fp = 29,
    .return_address = 30,
    .address_mask = BIT(48) - 1,
    .registers = registers,
    .register_count = COUNT_OF(registers),
};
