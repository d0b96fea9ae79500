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
    struct cursor layout = code ? layouts_find(unit->layouts, code) : (struct cursor){0};
    if (layout.failed)
        cursor_fail(&bytes);
    entry->position = position;
    entry->tag = cursor_varint(&layout);
    entry->has_children = cursor_u8(&layout);
    entry->present = 0;
    for (struct specification each; take_specification(&layout, &each);) {
        enum attribute attribute = attribute_named(each.name);
        entry->values[attribute] = take_value(&bytes, each.form, unit->dialect);
        entry->values[attribute].number += each.constant;
        entry->present |= BIT(attribute);
    }
    entry->next = (struct position){unit, unit->bytes.left - bytes.left};
    return code && !bytes.failed;
}

static bool is_within_unit(uint64_t form)
{
    return form >= DW_FORM_ref1 && form <= DW_FORM_ref_udata;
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
        return (struct position){unit, entry->values[ATTR_SIBLING].number};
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

static struct position position_referred_to(struct unit *unit, struct value reference)
{
    uint64_t offset = reference.number;
    if (is_within_unit(reference.form))
        return (struct position){unit, offset};
    bool is_shared = reference.form == DW_FORM_GNU_ref_alt || reference.form == DW_FORM_ref_sup4 ||
                     reference.form == DW_FORM_ref_sup8;
    if (is_shared)
        unit = unit->dwarf->shared ? dwarf_unit_around(unit->dwarf->shared, offset) : NULL;
    else if (reference.form != DW_FORM_ref_addr)
        unit = NULL;
    else if (offset - unit->offset >= unit->bytes.left)
        unit = dwarf_unit_around(unit->dwarf, offset);
    return (struct position){unit, unit ? offset - unit->offset : 0};
}

bool entry_follow(struct entry *entry, enum attribute attribute)
{
    if (!entry_has(entry, attribute))
        return false;
    struct position position = position_referred_to(entry->position.unit, entry->values[attribute]);
    struct entry target;
    if (!position.unit || !entry_read(&target, position))
        return false;
    *entry = target;
    return true;
}

uint64_t dwarf_indexed(struct dwarf *dwarf, enum dwarf_section section, uint64_t base,
                       uint64_t index, size_t size)
{
    struct cursor table = dwarf_at(dwarf, section, base);
    cursor_take_array(&table, index, size);
    uint64_t number = take_number(&table, size);
    return table.failed ? UINT64_MAX : number;
}

uint64_t unit_address(struct unit *unit, uint64_t index)
{
    unit = unit->skeleton ?: unit;
    uint64_t address = dwarf_indexed(unit->dwarf, DEBUG_ADDR, unit->addresses_base, index,
                                     unit->dialect.address_size);
    return address == UINT64_MAX ? 0 : address;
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

static const char *text_at(struct dwarf *dwarf, enum dwarf_section section, uint64_t offset)
{
    struct cursor cursor = dwarf_at(dwarf, section, offset);
    const char *text = cursor_text(&cursor);
    return cursor.failed ? NULL : text;
}

const char *unit_text(struct unit *unit, struct value value)
{
    struct dwarf *dwarf = unit->dwarf;
    switch (value.form) {
    case DW_FORM_string:
        return value.text;
    case DW_FORM_strp:
        return text_at(dwarf, DEBUG_STR, value.number);
    case DW_FORM_line_strp:
        return text_at(dwarf, DEBUG_LINE_STR, value.number);
    case DW_FORM_strp_sup:
    case DW_FORM_GNU_strp_alt:
        return dwarf->shared ? text_at(dwarf->shared, DEBUG_STR, value.number) : NULL;
    case DW_FORM_strx:
    case DW_FORM_strx1:
    case DW_FORM_strx2:
    case DW_FORM_strx3:
    case DW_FORM_strx4:
    case DW_FORM_GNU_str_index:
        return text_at(dwarf, DEBUG_STR,
                       dwarf_indexed(dwarf, DEBUG_STR_OFFSETS, unit->strings_base, value.number,
                                     unit->dialect.offset_size));
    default:
        return NULL;
    }
}

const char *entry_text(const struct entry *entry, enum attribute attribute)
{
    return entry_has(entry, attribute) ? unit_text(entry->position.unit, entry->values[attribute])
                                       : NULL;
}
