#include "unwind/roots.h"

#include "arch/x86_decode.h"
#include "elf/symbols.h"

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

struct root_function find_greenlet_root(const struct elf_file *file)
{
    /* UserGreenlet::inner_bootstrap in versions 3 and 2. */
    static const char *const names[] = {
        "_ZN8greenlet12UserGreenlet15inner_bootstrapEP9_greenletP7_object",
        ("_ZN8greenlet12UserGreenlet15inner_bootstrapERNS_4refs14_OwnedGreenletI9_greenletXadL_ZNS1_"
         "15GreenletCheckerEPvEEEERNS1_14OwnedReferenceI7_objectXadL_ZNS1_11NoOpCheckerES4_EEEE")};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        uint64_t address = elf_export_address(file, names[i]);
        if (address)
            return (struct root_function){.address = address,
                                          .size = elf_symbol_size(file, names[i])};
    }
    return (struct root_function){0};
}
