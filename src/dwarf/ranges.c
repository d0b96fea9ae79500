#include "dwarf/ranges.h"

#include "dwarf/info.h"

/* Entries can share a list, so without a limit a small file could fill any memory. */
#define RANGE_LIMIT BIT(24)

static void add(range_vec *ranges, uint64_t start, uint64_t end, uint64_t owner)
{
    if (is_live_code(start, end))
        vec_push(ranges, (struct range){start, end, owner});
}

/* Before version 5: pairs of addresses, from a base that a pair can change. */
static void add_pairs(struct unit *unit, uint64_t offset, uint64_t owner, range_vec *ranges)
{
    const struct unit *skeleton = unit->skeleton;
    struct cursor list =
        skeleton ? dwarf_at(skeleton->dwarf, DEBUG_RANGES, skeleton->split_ranges_base + offset)
                 : dwarf_at(unit->dwarf, DEBUG_RANGES, offset);
    size_t size = unit->dialect.address_size;
    for (uint64_t base = unit->base_address;;) {
        uint64_t start = take_number(&list, size);
        uint64_t end = take_number(&list, size);
        if (list.failed || (!start && !end))
            return;
        if (start == UINT64_MAX >> (64 - 8 * size))
            base = end;
        else
            add(ranges, base + start, base + end, owner);
    }
}

static struct cursor find_list(struct unit *unit, struct value value)
{
    /* gcc before 11 left a split unit's lists with its skeleton. */
    if (unit->skeleton && !unit->dwarf->sections[DEBUG_RNGLISTS].size)
        unit = unit->skeleton;
    if (value.form != DW_FORM_rnglistx)
        return dwarf_at(unit->dwarf, DEBUG_RNGLISTS, value.number);
    struct cursor list = dwarf_at(unit->dwarf, DEBUG_RNGLISTS, unit->ranges_base);
    cursor_take(&list, dwarf_indexed(unit->dwarf, DEBUG_RNGLISTS, unit->ranges_base, value.number,
                                     unit->dialect.offset_size));
    return list;
}

static uint64_t take_address(struct cursor *list, struct unit *unit, bool is_indexed)
{
    return is_indexed ? unit_address(unit, cursor_varint(list))
                      : take_number(list, unit->dialect.address_size);
}

static void add_list(struct unit *unit, struct cursor list, uint64_t owner, range_vec *ranges)
{
    uint64_t base = unit->base_address;
    for (uint8_t kind; (kind = cursor_u8(&list)) && kind <= DW_RLE_start_length;) {
        bool is_indexed = kind <= DW_RLE_startx_length;
        uint64_t start = kind == DW_RLE_offset_pair ? base + cursor_varint(&list)
                                                    : take_address(&list, unit, is_indexed);
        if (kind == DW_RLE_base_addressx || kind == DW_RLE_base_address)
            base = start;
        else if (kind == DW_RLE_startx_endx || kind == DW_RLE_start_end)
            add(ranges, start, take_address(&list, unit, is_indexed), owner);
        else
            add(ranges, start, (kind == DW_RLE_offset_pair ? base : start) + cursor_varint(&list),
                owner);
    }
}

void ranges_of_entry(const struct entry *entry, uint64_t owner, range_vec *ranges)
{
    struct unit *unit = entry->position.unit;
    if (entry_has(entry, ATTR_LOW_PC) && entry_has(entry, ATTR_HIGH_PC)) {
        uint64_t start = entry_address(entry, ATTR_LOW_PC);
        add(ranges, start,
            entry_address(entry, ATTR_HIGH_PC) ?: start + entry->values[ATTR_HIGH_PC].number,
            owner);
    } else if (entry_has(entry, ATTR_RANGES) && ranges->count < RANGE_LIMIT) {
        if (unit->dialect.version < 5)
            add_pairs(unit, entry->values[ATTR_RANGES].number, owner, ranges);
        else
            add_list(unit, find_list(unit, entry->values[ATTR_RANGES]), owner, ranges);
    }
}

void ranges_of_listed_units(struct dwarf *dwarf, range_vec *ranges)
{
    for (struct cursor sets = dwarf_at(dwarf, DEBUG_ARANGES, 0); sets.left;) {
        size_t left_at_start = sets.left;
        uint8_t offset_size;
        struct cursor set = take_table(&sets, &offset_size);
        uint16_t version = cursor_u16(&set);
        uint64_t unit = take_number(&set, offset_size);
        size_t size = cursor_u8(&set);
        if (version != 2 || (size != 4 && size != 8) || cursor_u8(&set))
            return;
        size_t header_size = left_at_start - sets.left - set.left;
        cursor_take(&set, ALIGN_UP(header_size, 2 * size) - header_size);
        while (set.left) {
            uint64_t start = take_number(&set, size);
            add(ranges, start, start + take_number(&set, size), unit);
        }
    }
}

void ranges_of_all_units(struct dwarf *dwarf, range_vec *ranges)
{
    dwarf_list_units(dwarf);
    vec_for_each (listed, &dwarf->all_units) {
        struct unit *unit = dwarf_unit_at(dwarf, listed->offset);
        struct entry root;
        if (unit && entry_read_root(&root, unit))
            ranges_of_entry(&root, listed->offset, ranges);
    }
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *a = left;
    const struct range *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end) ?: COMPARE(a->owner, b->owner);
}

void ranges_sort(range_vec *ranges)
{
    vec_sort(ranges, compare_ranges);
}
