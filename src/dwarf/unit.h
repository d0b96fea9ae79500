/* A file's debug information, as units that are each read when first needed. Versions 2 to 5, with
 * dwz's shared files and with split units. Not for use by two threads at once. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "dwarf/form.h"
#include "dwarf/layouts.h"

enum dwarf_section {
    DEBUG_INFO,
    DEBUG_ABBREV,
    DEBUG_ARANGES,
    DEBUG_ADDR,
    DEBUG_LINE,
    DEBUG_LINE_STR,
    DEBUG_RANGES,
    DEBUG_RNGLISTS,
    DEBUG_STR,
    DEBUG_STR_OFFSETS,
    DEBUG_SECTION_COUNT,
};

struct dwarf {
    struct debug_section sections[DEBUG_SECTION_COUNT];
    struct dwarf *shared;    /* what dwz has moved out, or NULL */
    struct elf_file *opened; /* the file, if it is that of a split unit */
    struct map units;        /* by offset */
    struct map layouts;      /* by offset of their table */
    VEC(struct { uint64_t offset; }) all_units;
    unsigned early_passes;
    struct arena arena;
};

struct unit {
    struct dwarf *dwarf;
    uint64_t offset;     /* in its section */
    struct cursor bytes; /* from there */
    uint64_t root;       /* the position of its first entry, among those bytes */
    struct dialect dialect;
    struct layouts *layouts;
    uint64_t language;
    uint64_t base_address, addresses_base, strings_base, ranges_base;
    uint64_t split_id, split_ranges_base;
    /* A split unit has its entries in a file of its own, and the rest in its skeleton's. */
    struct unit *skeleton, *split;
    bool sought_split;
};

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

/* The unit that has this one's functions: itself, unless it is the skeleton of one that is found.
 */
struct unit *unit_in_full(struct unit *unit);

static inline struct cursor dwarf_at(struct dwarf *dwarf, enum dwarf_section section,
                                     uint64_t offset)
{
    return debug_section_at(&dwarf->sections[section], offset);
}
