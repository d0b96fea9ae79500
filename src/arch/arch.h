/* What unwinding needs to know about a processor. The recording chooses one, not the host. */
#pragma once

#include "base/common.h"

#include <elf.h>

/* Registers go by their DWARF numbers, which stay below this for all that matter here. */
#define REGISTER_LIMIT 33

struct arch_register {
    const char *name;
    int8_t dwarf; /* -1 if unwinding has no use for it */
};

/* Where the kernel keeps the registers of interrupted code while a handler runs. */
struct signal_frame {
    bool (*is_return)(struct bytes code); /* whether it starts by calling sigreturn */
    uint16_t offset;                      /* from the stack pointer there */
    uint8_t register_count;
    const uint8_t *registers; /* in their order there; NULL for that of their numbers */
};

struct arch {
    uint16_t elf_machine;
    uint8_t word_size;
    uint8_t pc, sp, fp;
    uint8_t return_address; /* where a call leaves it; `pc` stands for the top of the stack */
    uint64_t address_mask;  /* clears a return address's signature */

    const struct arch_register *registers; /* by their bit in perf's register masks */
    size_t register_count;
    const struct arch *compat; /* for a 32-bit program on this machine, or NULL */

    /* Whether `code` ends with a call. `distance` leads from there to its target, or is 0. */
    bool (*ends_with_call)(struct bytes code, int64_t *distance);
    /* Whether `code` starts by ending the thread, as the child of clone() does after its call. */
    bool (*exits_thread)(struct bytes code);
    const struct signal_frame *signal_frame; /* or NULL */
};

extern const struct arch arch_x86_64, arch_i386, arch_arm64;

static inline bool arch_is_x86(const struct arch *arch)
{
    return arch == &arch_x86_64 || arch == &arch_i386;
}

/* Takes uname's name for the machine. Returns NULL for one that cannot be unwound. */
const struct arch *arch_named(const char *machine);
const struct arch *arch_of_host(void);
/* Where the signal frame at `frame` has the stack pointer; or 0 if that is not known. */
uint64_t arch_interrupted_sp_at(const struct arch *arch, uint64_t frame);
/* The bit in perf's masks of a register that has one. */
uint64_t arch_mask_of(const struct arch *arch, uint8_t dwarf_number);
/* The registers to sample for unwinding. */
uint64_t arch_unwind_mask(const struct arch *arch);
