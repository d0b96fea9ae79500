/* What unwinding needs to know about a processor. The recording chooses one, not the host. */
#pragma once

#include "base/common.h"

/* Registers go by their DWARF numbers, which stay below this for all that matter here. */
#define REGISTER_LIMIT 33

struct arch_register {
    const char *name;
    int8_t dwarf; /* -1 if unwinding has no use for it */
};

struct arch {
    uint8_t word_size;
    uint8_t pc, sp, fp;
    bool has_link_register; /* a call leaves its return address in a register, not on the stack */
    uint64_t address_mask;  /* clears a return address's signature */

    const struct arch_register *registers; /* by their bit in perf's register masks */
    size_t register_count;
    const struct arch *compat; /* for a 32-bit program on this machine, or NULL */
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

/* Takes uname's name for the machine. Returns NULL for one that cannot be unwound. */
const struct arch *arch_named(const char *machine);
const struct arch *arch_of_host(void);
/* The registers to sample for unwinding. */
uint64_t arch_unwind_mask(const struct arch *arch);
