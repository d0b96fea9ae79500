/* Which addresses belong to an entry or to a unit. */
#pragma once

#include "dwarf/entry.h"

struct range {
    uint64_t start, end;
    uint64_t owner; /* the entry's position in its unit, or the unit's in its section */
};

typedef VEC(struct range) range_vec;

/* These append, and leave out code that the linker has discarded. */
void ranges_of_entry(const struct entry *entry, uint64_t owner, range_vec *ranges);
/* Those in .debug_aranges, which may leave units out: clang writes none for its own. */
void ranges_of_listed_units(struct dwarf *dwarf, range_vec *ranges);
void ranges_of_all_units(struct dwarf *dwarf, range_vec *ranges);

void ranges_sort(range_vec *ranges);

/* In sorted ranges; NULL if none holds the address. */
static inline const struct range *ranges_find(const range_vec *ranges, uint64_t address)
{
    size_t rank = vec_rank(ranges, start, address);
    return rank && address < ranges->items[rank - 1].end ? &ranges->items[rank - 1] : NULL;
}
