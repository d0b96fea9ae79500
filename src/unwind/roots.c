#include "unwind/roots.h"

#include "arch/x86_decode.h"

#define INSTRUCTION_LIMIT 16

/* Whether x86 code runs from `start` to `end` with no call or jump before its last instruction. */
static bool runs_straight(const struct elf_file *file, const struct arch *arch, uint64_t start,
                          uint64_t end)
{
    struct x86_instruction instruction;
    for (int i = 0; i < INSTRUCTION_LIMIT; i++) {
        if (!x86_decode(elf_file_bytes(file, start), arch->word_size == 8, &instruction))
            return false;
        start += instruction.size;
        if (start == end)
            return true;
        /* A call of the next instruction is how 32-bit code learns where it is. */
        bool finds_itself = instruction.opcode == 0xe8 && !instruction.immediate;
        if (x86_never_falls_through(&instruction) || (x86_is_call(&instruction) && !finds_itself))
            return false;
    }
    return false;
}

bool is_call_from_root(const struct elf_file *file, const struct arch *arch, uint64_t address)
{
    uint64_t entry = file->header.e_entry;
    return arch->exits_thread(elf_file_bytes(file, address)) ||
           (arch_is_x86(arch) && entry && runs_straight(file, arch, entry, address));
}
