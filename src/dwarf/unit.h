/* A file's debug sections, a unit in them, and the tables that a unit's values refer to.
 * Versions 2 to 5. Not for use by two threads at once. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "dwarf/abbreviations.h"
#include "dwarf/form.h"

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
    struct dwarf *shared;     /* the supplementary file, into which dwz has moved things; or NULL */
    struct map units;         /* by offset */
    struct map abbreviations; /* by offset of their table */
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
    struct abbreviations *abbreviations;
    uint64_t language;
    uint64_t base_address, addresses_base, strings_base, ranges_base;
    uint64_t split_id, split_ranges_base;
    /* A split unit has its entries in a file of its own, and the rest in its skeleton's. */
    struct unit *skeleton, *split;
    bool sought_split;
};

/* These return 0 or NULL for what is missing. Texts last as long as the unit. */
uint64_t unit_address(struct unit *unit, uint64_t index);
const char *unit_text(struct unit *unit, struct value value);
/* From a table of numbers of that size, which starts at `base`; UINT64_MAX past its end. */
uint64_t dwarf_indexed(struct dwarf *dwarf, enum dwarf_section section, uint64_t base,
                       uint64_t index, size_t size);

static inline struct cursor dwarf_at(struct dwarf *dwarf, enum dwarf_section section,
                                     uint64_t offset)
{
    return debug_section_at(&dwarf->sections[section], offset);
}
