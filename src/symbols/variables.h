/* The names of global and static variables, such as a lock's. A zeroed one is ready. */
#pragma once

#include "elf/symbol_table.h"
#include "tasks/space.h"

struct variables {
    VEC(struct symbol_table *) tables; /* by binary; NULL until it is needed */
};

struct variable {
    const char *name; /* as the linker has it; NULL if no variable holds the address */
    uint64_t offset;  /* of the address, within it */
};

struct variable variables_find(struct variables *variables, struct binaries *binaries,
                               const struct address_space *space, uint64_t address);
void variables_free(struct variables *variables);
