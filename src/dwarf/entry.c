#include "dwarf/entry.h"

static enum attribute attribute_named(uint64_t name)
{
    static const uint8_t standard[] = {
        [DW_AT_sibling] = ATTR_SIBLING,
        [DW_AT_name] = ATTR_NAME,
        [DW_AT_linkage_name] = ATTR_LINKAGE_NAME,
        [DW_AT_abstract_origin] = ATTR_ORIGIN,
        [DW_AT_specification] = ATTR_SPECIFICATION,
        [DW_AT_low_pc] = ATTR_LOW_PC,
        [DW_AT_high_pc] = ATTR_HIGH_PC,
        [DW_AT_ranges] = ATTR_RANGES,
        [DW_AT_call_file] = ATTR_CALL_FILE,
        [DW_AT_call_line] = ATTR_CALL_LINE,
        [DW_AT_external] = ATTR_EXTERNAL,
        [DW_AT_decl_file] = ATTR_DECL_FILE,
        [DW_AT_decl_line] = ATTR_DECL_LINE,
        [DW_AT_decl_column] = ATTR_DECL_COLUMN,
        [DW_AT_language] = ATTR_LANGUAGE,
        [DW_AT_comp_dir] = ATTR_BUILD_FOLDER,
        [DW_AT_stmt_list] = ATTR_LINE_TABLE,
        [DW_AT_addr_base] = ATTR_ADDRESSES_BASE,
        [DW_AT_str_offsets_base] = ATTR_STRINGS_BASE,
        [DW_AT_rnglists_base] = ATTR_RANGES_BASE,
        [DW_AT_dwo_name] = ATTR_SPLIT_FILE,
    };
    switch (name) {
    case DW_AT_MIPS_linkage_name:
        return ATTR_LINKAGE_NAME;
    case DW_AT_GNU_addr_base:
        return ATTR_ADDRESSES_BASE;
    case DW_AT_GNU_dwo_name:
        return ATTR_SPLIT_FILE;
    case DW_AT_GNU_dwo_id:
        return ATTR_SPLIT_ID;
    case DW_AT_GNU_ranges_base:
        return ATTR_SPLIT_RANGES_BASE;
    default:
        return name < COUNT_OF(standard) ? standard[name] : ATTR_UNWANTED;
    }
}

bool entry_read(struct entry *entry, struct position position)
{
    struct unit *unit = position.unit;
    struct cursor bytes = unit->bytes;
    cursor_take(&bytes, position.at);
    uint64_t code = cursor_varint(&bytes);
    struct cursor abbreviation =
        code ? abbreviations_find(unit->abbreviations, code) : (struct cursor){0};
    if (abbreviation.failed)
        cursor_fail(&bytes);
    entry->position = position;
    entry->tag = cursor_varint(&abbreviation);
    entry->has_children = cursor_u8(&abbreviation);
    entry->present = 0;
    for (struct specification each; take_specification(&abbreviation, &each);) {
        enum attribute attribute = attribute_named(each.name);
        entry->values[attribute] = take_value(&bytes, each.form, unit->dialect);
        entry->values[attribute].number += each.constant;
        entry->present |= BIT(attribute);
    }
    entry->next = (struct position){.unit = unit, .at = unit->bytes.left - bytes.left};
    return code && !bytes.failed;
}

static bool knows_sibling(const struct entry *entry)
{
    return entry_number(entry, ATTR_SIBLING, 0) >= entry->next.at &&
           is_within_unit(entry->values[ATTR_SIBLING].form);
}

struct position entry_sibling(const struct entry *entry)
{
    if (!entry->has_children)
        return entry->next;
    struct unit *unit = entry->position.unit;
    if (knows_sibling(entry))
        return (struct position){.unit = unit, .at = entry->values[ATTR_SIBLING].number};
    struct entry below = {.next = entry->next};
    for (size_t depth = 1; depth && below.next.at < unit->bytes.left;) {
        if (!entry_read(&below, below.next))
            depth--;
        else if (knows_sibling(&below))
            below.next.at = below.values[ATTR_SIBLING].number;
        else
            depth += below.has_children;
    }
    return below.next;
}

uint64_t entry_address(const struct entry *entry, enum attribute attribute)
{
    if (!entry_has(entry, attribute))
        return 0;
    struct value value = entry->values[attribute];
    if (value.form == DW_FORM_addr)
        return value.number;
    bool is_index = value.form == DW_FORM_addrx || value.form == DW_FORM_GNU_addr_index ||
                    (value.form >= DW_FORM_addrx1 && value.form <= DW_FORM_addrx4);
    return is_index ? unit_address(entry->position.unit, value.number) : 0;
}

const char *entry_text(const struct entry *entry, enum attribute attribute)
{
    return entry_has(entry, attribute) ? unit_text(entry->position.unit, entry->values[attribute])
                                       : NULL;
}
