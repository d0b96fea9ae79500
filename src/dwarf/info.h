/* The units in a file's .debug_info, each of which is read when it is first needed. */
#pragma once

#include "dwarf/entry.h"

/* Takes over `shared`, which may be NULL. The file must outlive the result. */
struct dwarf *dwarf_open(const struct elf_file *file, struct dwarf *shared);
void dwarf_close(struct dwarf *dwarf);

/* These return NULL where there is no sound unit. */
struct unit *dwarf_unit_at(struct dwarf *dwarf, uint64_t offset);
struct unit *dwarf_unit_around(struct dwarf *dwarf, uint64_t offset);
/* Fills in `all_units`. */
void dwarf_list_units(struct dwarf *dwarf);
/* Reads the units at these ascending offsets in one pass, so that of a compressed section only they
 * stay in memory. */
void dwarf_gather_units(struct dwarf *dwarf, const u64_vec *offsets);

/* Moves to the entry that an attribute refers to, in any unit, if there is one. */
bool entry_follow(struct entry *entry, enum attribute attribute);
