#include "arch/arch.h"

#include "base/text.h"

const struct arch *arch_named(const char *machine)
{
    if (text_equal(machine, "x86_64"))
        return &arch_x86_64;
    if (machine[0] == 'i' && ends_with(machine, "86"))
        return &arch_i386;
    if (text_equal(machine, "aarch64") || text_equal(machine, "arm64"))
        return &arch_arm64;
    return NULL;
}

const struct arch *arch_of_host(void)
{
#if defined(__x86_64__)
    return &arch_x86_64;
#elif defined(__i386__)
    return &arch_i386;
#elif defined(__aarch64__)
    return &arch_arm64;
#else
    return NULL;
#endif
}

uint64_t arch_mask_of(const struct arch *arch, uint8_t dwarf_number)
{
    size_t bit = 0;
    while (arch->registers[bit].dwarf != (int8_t)dwarf_number)
        bit++;
    return BIT(bit);
}

uint64_t arch_unwind_mask(const struct arch *arch)
{
    uint64_t mask = 0;
    for (size_t bit = 0; bit < arch->register_count; bit++)
        if (arch->registers[bit].dwarf >= 0)
            mask |= BIT(bit);
    return mask;
}

uint64_t arch_interrupted_sp_at(const struct arch *arch, uint64_t frame)
{
    const struct signal_frame *layout = arch->signal_frame;
    for (uint64_t i = 0; layout && i < layout->register_count; i++)
        if ((layout->registers ? layout->registers[i] : i) == arch->sp)
            return frame + layout->offset + i * arch->word_size;
    return 0;
}
