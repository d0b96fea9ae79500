/* The entries of a unit: a tree, stored as each entry followed by its children and then a gap.
 * Whatever is damaged reads as missing. */
#pragma once

#include "dwarf/unit.h"

/* Those that a profiler needs. */
enum attribute {
    ATTR_UNWANTED,
    ATTR_SIBLING,
    ATTR_NAME,
    ATTR_LINKAGE_NAME,
    ATTR_ORIGIN,
    ATTR_SPECIFICATION,
    ATTR_LOW_PC,
    ATTR_HIGH_PC,
    ATTR_RANGES,
    ATTR_CALL_FILE,
    ATTR_CALL_LINE,
    ATTR_EXTERNAL,
    ATTR_DECL_FILE,
    ATTR_DECL_LINE,
    ATTR_DECL_COLUMN,
    /* Of a unit's root. */
    ATTR_LANGUAGE,
    ATTR_BUILD_FOLDER,
    ATTR_LINE_TABLE,
    ATTR_ADDRESSES_BASE,
    ATTR_STRINGS_BASE,
    ATTR_RANGES_BASE,
    ATTR_SPLIT_FILE,
    ATTR_SPLIT_ID,
    ATTR_SPLIT_RANGES_BASE,
    ATTRIBUTE_COUNT,
};

struct position {
    struct unit *unit;
    uint64_t at; /* among its bytes */
};

struct entry {
    struct position position;
    struct position next; /* what follows it, or the gap; the unit's end if it is damaged */
    uint64_t tag;
    bool has_children;
    uint64_t present; /* a bit for each of the values */
    struct value values[ATTRIBUTE_COUNT];
};

/* Returns false at the gap that ends a list of children. */
bool entry_read(struct entry *entry, struct position position);

static inline bool entry_read_root(struct entry *root, struct unit *unit)
{
    return entry_read(root, (struct position){.unit = unit, .at = unit->root});
}

/* What follows the entry and all below it. */
struct position entry_sibling(const struct entry *entry);

static inline bool entry_has(const struct entry *entry, enum attribute attribute)
{
    return entry->present & BIT(attribute);
}

static inline uint64_t entry_number(const struct entry *entry, enum attribute attribute,
                                    uint64_t otherwise)
{
    return entry_has(entry, attribute) ? entry->values[attribute].number : otherwise;
}

/* These return 0 or NULL for what is missing. Texts last as long as the unit. */
uint64_t entry_address(const struct entry *entry, enum attribute attribute);
const char *entry_text(const struct entry *entry, enum attribute attribute);
