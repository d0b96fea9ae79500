#include "measure/registers.h"

#include "arch/arch.h"
#include "base/text.h"

#include <stdlib.h>
#include <strings.h>

/* DS, ES, FS and GS, which the kernel refuses on x86-64. */
#define X86_DATA_SEGMENTS 0xf000

static uint64_t register_named(const struct arch *arch, const char *name)
{
    for (size_t bit = 0; bit < arch->register_count; bit++)
        if (strcasecmp(arch->registers[bit].name, name) == 0)
            return BIT(bit);
    return 0;
}

static bool list_available(const struct arch *arch, uint64_t available, struct error *error)
{
    error_append(error, "available registers:");
    for (size_t bit = 0; bit < arch->register_count; bit++)
        if (available & BIT(bit))
            error_append(error, " %s", arch->registers[bit].name);
    return false;
}

bool register_list_parse(uint64_t *mask, const char *text, struct error *error)
{
    const struct arch *arch = arch_of_host();
    if (!arch)
        return fail(error, "uncork does not know the registers of this processor");
    uint64_t available = BIT(arch->register_count) - 1;
    if (arch == &arch_x86_64)
        available &= ~(uint64_t)X86_DATA_SEGMENTS;

    char *copy = xstrdup(text ?: "");
    uint64_t chosen = 0;
    bool ok = true;
    for (char *rest = copy, *name; ok && (name = next_item(&rest, ","));) {
        uint64_t bit = register_named(arch, name) & available;
        chosen |= bit;
        ok = bit || (text_equal(name, "?") ? fail(error, "%s", "")
                                           : fail(error, "'%s' is none of the ", name));
    }
    free(copy);
    *mask = chosen ?: available;
    return ok || list_available(arch, available, error);
}
