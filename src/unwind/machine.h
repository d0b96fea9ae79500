/* A thread's registers and the copy of its stack, as unwinding steps through them. */
#pragma once

#include "arch/arch.h"
#include "dwarf/cfi.h"

#include <string.h>

struct registers {
    uint64_t values[REGISTER_LIMIT];
    uint64_t known; /* a bit for each */
};

struct machine {
    const struct arch *arch;
    struct registers registers;
    struct bytes stack;
    uint64_t stack_address;
    bool read_past_stack; /* a read failed for lying above the copy */
};

static inline bool machine_register(const struct machine *machine, uint64_t number, uint64_t *value)
{
    if (number >= REGISTER_LIMIT || !(machine->registers.known & BIT(number)))
        return false;
    *value = machine->registers.values[number];
    return true;
}

static inline bool machine_read(struct machine *machine, uint64_t address, uint64_t *value)
{
    uint64_t at = address - machine->stack_address;
    size_t size = machine->arch->word_size;
    if (machine->stack.size < size || at > machine->stack.size - size) {
        machine->read_past_stack |= address >= machine->stack_address;
        return false;
    }
    uint32_t half;
    if (size == sizeof half) {
        memcpy(&half, machine->stack.data + at, sizeof half);
        *value = half;
    } else {
        memcpy(value, machine->stack.data + at, sizeof *value);
    }
    return true;
}

/* Runs a DWARF expression. Fails on what it cannot read, and on operations unknown in CFI. */
bool machine_evaluate(struct machine *machine, const struct cfi_value *value, uint64_t cfa,
                      uint64_t *result);
/* Turns the registers into the caller's. Fails if that leaves the return address unknown. */
bool machine_step(struct machine *machine, const struct cfi_rule *rule);
