/* The kernel's list of its symbols, in little memory: it has over a hundred thousand, and a profile
 * needs a few hundred. A zeroed one is empty. */
#pragma once

#include "elf/symbol_table.h"

struct kallsyms_entry {
    uint32_t address_high, address_low; /* apart, for that needs no padding */
    uint32_t name;                      /* an offset in `names` */
};

struct kallsyms {
    VEC(struct kallsyms_entry) entries; /* ascending */
    byte_vec names;
    uint64_t text, stext; /* where it has these two landmarks */
    /* Unless 0, loading ends this far past the landmarks. Another thread may set it meanwhile. */
    _Atomic uint64_t reach;
};

/* Replaces the content. On failure it is empty, and errno has the cause. */
bool kallsyms_load(struct kallsyms *kallsyms, const char *path);
/* The symbol's name lasts as long as the content. It counts as local, for another may have it. */
bool kallsyms_find(const struct kallsyms *kallsyms, uint64_t address, struct symbol *symbol);
void kallsyms_free(struct kallsyms *kallsyms);
