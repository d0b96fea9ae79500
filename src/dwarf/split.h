/* With -gsplit-dwarf, a binary has only the skeleton of each unit. The unit's entries are in a .dwo
 * file of its own, or in the .dwp package of all such files. A zeroed set has no package. */
#pragma once

#include "dwarf/unit.h"

struct split_units {
    struct dwarf *package;
    struct debug_section package_index;
    const char *folder; /* another place to look for .dwo files; or NULL */
    VEC(struct dwarf *) found;
    VEC(struct elf_file *) files;
};

/* The file must outlive the set. */
void split_units_use_package(struct split_units *splits, const struct elf_file *package);
/* The unit that has this one's functions: itself, unless it is the skeleton of one that is found.
 */
struct unit *unit_in_full(struct split_units *splits, struct unit *unit);
void split_units_free(struct split_units *splits);
