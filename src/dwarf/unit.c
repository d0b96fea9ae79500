#include "dwarf/unit.h"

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
