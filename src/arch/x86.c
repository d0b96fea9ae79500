/* The bits are those of the kernel's asm/perf_regs.h, the numbers those of the System V ABIs. */
#include "arch/arch.h"

#include "arch/x86_decode.h"

#include <string.h>

/* Code cannot be read backwards, so each size is tried: that of a direct call first. */
static bool ends_with_call(struct bytes code, bool is_64_bit, int64_t *distance)
{
    static const uint8_t sizes[] = {5, 2, 3, 6, 4, 7};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct x86_instruction call;
        if (sizes[i] <= code.size &&
            x86_decode((struct bytes){code.data + code.size - sizes[i], sizes[i]}, is_64_bit,
                       &call) &&
            call.size == sizes[i] && x86_is_call(&call)) {
            *distance = call.immediate;
            return true;
        }
    }
    return false;
}

static bool ends_with_call_32(struct bytes code, int64_t *distance)
{
    return ends_with_call(code, false, distance);
}

static bool ends_with_call_64(struct bytes code, int64_t *distance)
{
    return ends_with_call(code, true, distance);
}

static bool starts_with_bytes(struct bytes code, const char *bytes, size_t size)
{
    return code.size >= size && memcmp(code.data, bytes, size) == 0;
}

/* musl's: mov %eax, %ebx; xor %eax, %eax; inc %eax; int $128 */
static bool exits_thread_32(struct bytes code)
{
    return starts_with_bytes(code, "\x89\xc3\x31\xc0\x40\xcd\x80", 7);
}

/* musl's: mov %eax, %edi; xor %eax, %eax; mov $60, %al; syscall */
static bool exits_thread_64(struct bytes code)
{
    return starts_with_bytes(code, "\x89\xc7\x31\xc0\xb0\x3c\x0f\x05", 8);
}

/* mov $15, %rax; syscall */
static bool is_signal_return(struct bytes code)
{
    return starts_with_bytes(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9) ||
           starts_with_bytes(code, "\xb8\x0f\0\0\0\x0f\x05", 7);
}

static const uint8_t saved_registers[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16};
static const struct signal_frame signal_frame = {.is_return = is_signal_return,
                                                 .offset = 40,
                                                 .register_count = COUNT_OF(saved_registers),
                                                 .registers = saved_registers};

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
    .ends_with_call = ends_with_call_32,
    .exits_thread = exits_thread_32,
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
    .ends_with_call = ends_with_call_64,
    .exits_thread = exits_thread_64,
    .signal_frame = &signal_frame,
};
