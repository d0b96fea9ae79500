/* A thread's registers and memory, as unwinding steps through them. */
#pragma once

#include "arch/arch.h"
#include "base/memory.h"
#include "dwarf/cfi.h"

struct registers {
    uint64_t values[REGISTER_LIMIT];
    uint64_t known; /* a bit for each */
};

struct machine {
    const struct arch *arch;
    struct registers registers;
    struct memory memory;
    struct memory_span span; /* of the last read; most reads lie in the same one */
    uint64_t missing;        /* the address of the last read that failed, or 0 */
};

static inline bool registers_get(const struct registers *registers, uint64_t number,
                                 uint64_t *value)
{
    if (number >= REGISTER_LIMIT || !(registers->known & BIT(number)))
        return false;
    *value = registers->values[number];
    return true;
}

static inline bool machine_register(const struct machine *machine, uint64_t number, uint64_t *value)
{
    return registers_get(&machine->registers, number, value);
}

bool machine_read(struct machine *machine, uint64_t address, uint64_t *value);
/* Runs a DWARF expression. Fails on what it cannot read, and on operations unknown in CFI. */
bool machine_evaluate(struct machine *machine, const struct cfi_value *value, uint64_t cfa,
                      uint64_t *result);
/* Turns the registers into the caller's. Fails if that leaves the return address unknown. */
bool machine_step(struct machine *machine, const struct cfi_rule *rule);
