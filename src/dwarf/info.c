#include "dwarf/info.h"

/* A length, which takes 12 bytes at most, and more follows in any unit. */
#define LENGTH_ROOM 12
/* A few passes through the first part of a section cost much less than to inflate it all. */
#define EARLY_PART 64
#define EARLY_PASS_LIMIT 4

struct dwarf *dwarf_open(const struct elf_file *file, struct dwarf *shared)
{
    static const char *const names[DEBUG_SECTION_COUNT] = {
        "info",     "abbrev", "aranges",  "addr", "line",
        "line_str", "ranges", "rnglists", "str",  "str_offsets"};
    struct dwarf *dwarf = xcalloc(1, sizeof *dwarf);
    dwarf->shared = shared;
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        dwarf->sections[i] = debug_section_open(file, names[i]);
    return dwarf;
}

/* With a pass, the section need not be inflated whole. */
static struct abbreviations *abbreviations_at(struct dwarf *dwarf, uint64_t offset,
                                              struct abbreviations_pass *pass)
{
    struct abbreviations *abbreviations = map_get(&dwarf->abbreviations, offset).pointer;
    if (abbreviations)
        return abbreviations;
    struct bytes table = pass ? abbreviations_pass_read(pass, offset) : (struct bytes){0};
    abbreviations = arena_alloc(&dwarf->arena, sizeof *abbreviations);
    abbreviations->unread =
        table.size ? cursor_over(arena_copy(&dwarf->arena, table.data, table.size), table.size)
                   : dwarf_at(dwarf, DEBUG_ABBREV, offset);
    map_put_pointer(&dwarf->abbreviations, offset, abbreviations);
    return abbreviations;
}

static bool read_header(struct unit *unit, struct cursor bytes, struct abbreviations_pass *pass)
{
    struct dialect *dialect = &unit->dialect;
    struct cursor after = bytes;
    struct cursor header = take_table(&after, &dialect->offset_size);
    uint16_t version = cursor_u16(&header);
    uint8_t type = version >= 5 ? cursor_u8(&header) : DW_UT_compile;
    if (version >= 5)
        dialect->address_size = cursor_u8(&header);
    uint64_t abbreviations = take_number(&header, dialect->offset_size);
    if (version < 5)
        dialect->address_size = cursor_u8(&header);
    if (type == DW_UT_skeleton || type == DW_UT_split_compile)
        unit->split_id = cursor_u64(&header);
    if (header.failed || version < 2 || version > 5 || type == DW_UT_type ||
        type == DW_UT_split_type || (dialect->address_size != 4 && dialect->address_size != 8))
        return false;
    dialect->version = (uint8_t)version;
    unit->bytes = take_part(&bytes, bytes.left - after.left);
    unit->root = unit->bytes.left - header.left;
    unit->abbreviations = abbreviations_at(unit->dwarf, abbreviations, pass);
    return true;
}

/* Without a word on them, a split unit's indexes start behind the headers of their sections. */
static bool read_root(struct unit *unit)
{
    struct entry root;
    if (!entry_read_root(&root, unit))
        return false;
    uint64_t length_size = unit->dialect.offset_size == 8 ? 12 : 4;
    bool has_headers = unit->dialect.version >= 5;
    unit->language = entry_number(&root, ATTR_LANGUAGE, 0);
    unit->addresses_base = entry_number(&root, ATTR_ADDRESSES_BASE, 0);
    unit->strings_base = entry_number(&root, ATTR_STRINGS_BASE, has_headers ? length_size + 4 : 0);
    unit->ranges_base = entry_number(&root, ATTR_RANGES_BASE, has_headers ? length_size + 8 : 0);
    unit->split_ranges_base = entry_number(&root, ATTR_SPLIT_RANGES_BASE, 0);
    unit->split_id = entry_number(&root, ATTR_SPLIT_ID, unit->split_id);
    unit->base_address = entry_address(&root, ATTR_LOW_PC);
    return true;
}

static struct unit *add_unit(struct dwarf *dwarf, uint64_t offset, struct cursor bytes,
                             struct abbreviations_pass *pass)
{
    struct unit unit = {.dwarf = dwarf, .offset = offset};
    if (!read_header(&unit, bytes, pass) || !read_root(&unit))
        return NULL;
    struct unit *lasting = arena_copy(&dwarf->arena, &unit, sizeof unit);
    map_put_pointer(&dwarf->units, offset, lasting);
    return lasting;
}

static bool gather_unit(struct dwarf *dwarf, struct section_pass *pass,
                        struct abbreviations_pass *abbreviations, uint64_t offset)
{
    const struct debug_section *section = &dwarf->sections[DEBUG_INFO];
    uint8_t start[LENGTH_ROOM];
    struct cursor head = {.next = start, .left = sizeof start, .swapped = section->is_swapped};
    uint8_t offset_size;
    if (!section_pass_read(pass, offset, start, sizeof start))
        return false;
    uint64_t rest = take_length(&head, &offset_size) - head.left;
    if (rest > section->size)
        return false;
    uint8_t *bytes = memcpy(arena_alloc(&dwarf->arena, sizeof start + rest), start, sizeof start);
    return section_pass_read(pass, offset + sizeof start, bytes + sizeof start, rest) &&
           add_unit(
               dwarf, offset,
               (struct cursor){.next = bytes, .left = sizeof start + rest, .swapped = head.swapped},
               abbreviations);
}

void dwarf_gather_units(struct dwarf *dwarf, const u64_vec *offsets)
{
    struct section_pass *pass = section_pass_start(&dwarf->sections[DEBUG_INFO]);
    if (!pass)
        return;
    struct abbreviations_pass abbreviations =
        abbreviations_pass_start(&dwarf->sections[DEBUG_ABBREV]);
    vec_for_each (offset, offsets)
        if (!map_get(&dwarf->units, *offset).pointer &&
            !gather_unit(dwarf, pass, &abbreviations, *offset))
            break;
    abbreviations_pass_end(&abbreviations);
    section_pass_end(pass);
}

/* Of the C library, many programs show only the start-up code, which comes first. */
static struct unit *gather_early_unit(struct dwarf *dwarf, uint64_t offset)
{
    if (dwarf->early_passes == EARLY_PASS_LIMIT ||
        offset > dwarf->sections[DEBUG_INFO].size / EARLY_PART)
        return NULL;
    dwarf->early_passes++;
    dwarf_gather_units(dwarf, &(u64_vec){.items = &offset, .count = 1});
    return map_get(&dwarf->units, offset).pointer;
}

struct unit *dwarf_unit_at(struct dwarf *dwarf, uint64_t offset)
{
    struct unit *unit = map_get(&dwarf->units, offset).pointer ?: gather_early_unit(dwarf, offset);
    return unit ?: add_unit(dwarf, offset, dwarf_at(dwarf, DEBUG_INFO, offset), NULL);
}

void dwarf_list_units(struct dwarf *dwarf)
{
    if (dwarf->all_units.count)
        return;
    uint8_t offset_size;
    for (struct cursor rest = dwarf_at(dwarf, DEBUG_INFO, 0); rest.left;) {
        uint64_t offset = dwarf->sections[DEBUG_INFO].size - rest.left;
        if (take_table(&rest, &offset_size).left)
            vec_extend(&dwarf->all_units, 1)->offset = offset;
    }
}

struct unit *dwarf_unit_around(struct dwarf *dwarf, uint64_t offset)
{
    dwarf_list_units(dwarf);
    size_t rank = vec_rank(&dwarf->all_units, offset, offset);
    return rank ? dwarf_unit_at(dwarf, dwarf->all_units.items[rank - 1].offset) : NULL;
}

static struct position position_referred_to(struct unit *unit, struct value reference)
{
    uint64_t offset = reference.number;
    if (is_within_unit(reference.form))
        return (struct position){.unit = unit, .at = offset};
    bool is_shared = reference.form == DW_FORM_GNU_ref_alt || reference.form == DW_FORM_ref_sup4 ||
                     reference.form == DW_FORM_ref_sup8;
    if (is_shared)
        unit = unit->dwarf->shared ? dwarf_unit_around(unit->dwarf->shared, offset) : NULL;
    else if (reference.form != DW_FORM_ref_addr)
        unit = NULL;
    else if (offset - unit->offset >= unit->bytes.left)
        unit = dwarf_unit_around(unit->dwarf, offset);
    return (struct position){.unit = unit, .at = unit ? offset - unit->offset : 0};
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

void dwarf_close(struct dwarf *dwarf)
{
    if (!dwarf)
        return;
    map_for_each (entry, &dwarf->abbreviations)
        abbreviations_free(entry->value.pointer);
    for (size_t i = 0; i < DEBUG_SECTION_COUNT; i++)
        debug_section_close(&dwarf->sections[i]);
    map_free(&dwarf->units);
    map_free(&dwarf->abbreviations);
    vec_free(&dwarf->all_units);
    arena_free(&dwarf->arena);
    dwarf_close(dwarf->shared);
    free(dwarf);
}
