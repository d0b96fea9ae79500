/* The kernel's bits and DWARF's numbers are the same here. */
#include "arch/arch.h"

#include <string.h>

static bool ends_with_call(struct bytes code, int64_t *distance)
{
    uint32_t last;
    if (code.size < sizeof last)
        return false;
    memcpy(&last, code.data + code.size - sizeof last, sizeof last);
    bool is_direct = last >> 26 == 0x25;
    *distance = is_direct ? (int32_t)(last << 6) / 16 - 4 : 0;
    /* BL; or BLR, with or without a signature. */
    return is_direct || (last & 0xfefff000) == 0xd63f0000;
}

/* mov x8, #93; svc #0 */
static bool exits_thread(struct bytes code)
{
    return code.size >= 8 && memcmp(code.data, "\xa8\x0b\x80\xd2\x01\0\0\xd4", 8) == 0;
}

/* mov x8, #139; svc #0 */
static bool is_signal_return(struct bytes code)
{
    return code.size >= 8 && memcmp(code.data, "\x68\x11\x80\xd2\x01\0\0\xd4", 8) == 0;
}

/* The registers follow a siginfo_t, the start of a ucontext_t, and the fault's address. */
static const struct signal_frame signal_frame = {
    .is_return = is_signal_return, .offset = 128 + 176 + 8, .register_count = 33};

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
    .ends_with_call = ends_with_call,
    .exits_thread = exits_thread,
    .signal_frame = &signal_frame,
};
