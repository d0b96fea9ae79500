/* The stubs through which a file calls into others. They have no symbols of their own. */
#pragma once

#include "elf/file.h"
#include "elf/symbol_table.h"

struct plt {
    struct symbol_table stubs; /* named "NAME@plt" */
    VEC(struct symbol) sections;
};

/* `symbols` are the file's own. */
struct plt plt_read(const struct elf_file *file, const struct symbol_table *symbols);
/* The code that stubs share goes by its section's name, as in perf. NULL outside those sections. */
const struct symbol *plt_find(const struct plt *plt, uint64_t address);
void plt_free(struct plt *plt);

/* Whether `address` is in a stub that has not touched the stack. */
bool elf_is_at_plt_jump(const struct elf_file *file, uint64_t address);
