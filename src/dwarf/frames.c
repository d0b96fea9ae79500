#include "dwarf/frames.h"

#include "dwarf/ranges.h"

#define FORMAT_MASK 0x0f
#define BASE_MASK 0x70

struct index_entry {
    int32_t start, description; /* both from the start of .eh_frame_hdr */
} __attribute__((packed));

struct frame_table {
    struct cursor bytes;
    uint64_t address; /* of those */
    uint8_t word_size;
    bool is_for_debuggers;
    struct debug_section section;

    /* The linker's index, or else one of our own. */
    const struct index_entry *index;
    size_t index_count;
    uint64_t index_address;
    range_vec ranges;

    struct frame_family family; /* the last one used; most files have just two or three */
    uint64_t family_number;     /* its offset plus one, or 0 */
};

static uint64_t take_encoded_number(struct cursor *cursor, uint8_t encoding, size_t word_size)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return take_number(cursor, word_size);
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    case DW_EH_PE_sleb128:
        return (uint64_t)take_signed_varint(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_sdata2:
        return (uint64_t)(int16_t)cursor_u16(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (uint64_t)(int32_t)cursor_u32(cursor);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uint64_t frame_table_take_address(const struct frame_table *table, struct cursor *cursor,
                                  uint8_t encoding)
{
    uint64_t here = table->address + ((uintptr_t)cursor->next - (uintptr_t)table->bytes.next);
    uint64_t address = take_encoded_number(cursor, encoding, table->word_size);
    if ((encoding & BASE_MASK) == DW_EH_PE_pcrel)
        address += here;
    else if (encoding & BASE_MASK)
        cursor_fail(cursor);
    return table->word_size == 4 ? (uint32_t)address : address;
}

/* Each letter stands for a property, or for a field of the extras. */
static bool read_extras(const struct frame_table *table, struct frame_family *family,
                        const char *letters, struct cursor extras)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            family->address_encoding = cursor_u8(&extras);
        else if (*letters == 'S')
            family->is_signal_frame = true;
        else if (*letters == 'L')
            cursor_u8(&extras);
        else if (*letters == 'P')
            take_encoded_number(&extras, cursor_u8(&extras), table->word_size);
        else if (!strchr("zBG", *letters))
            break;
    }
    return !extras.failed;
}

static uint64_t take_family_link(const struct frame_table *table, struct cursor *entry,
                                 uint8_t offset_size, bool *is_family)
{
    uint64_t here = (uintptr_t)entry->next - (uintptr_t)table->bytes.next;
    uint64_t link = take_number(entry, table->is_for_debuggers ? offset_size : 4);
    *is_family = link == (table->is_for_debuggers ? UINT64_MAX >> (64 - 8 * offset_size) : 0);
    return table->is_for_debuggers ? link : here - link;
}

static struct cursor entry_at(const struct frame_table *table, uint64_t offset,
                              uint8_t *offset_size)
{
    struct cursor rest = table->bytes;
    cursor_take(&rest, offset);
    return take_table(&rest, offset_size);
}

static const struct frame_family *family_at(struct frame_table *table, uint64_t offset)
{
    if (table->family_number && table->family_number == offset + 1)
        return &table->family;
    uint8_t offset_size;
    bool is_family;
    struct cursor entry = entry_at(table, offset, &offset_size);
    take_family_link(table, &entry, offset_size, &is_family);
    uint8_t version = cursor_u8(&entry);
    const char *letters = cursor_text(&entry);
    cursor_take(&entry, version >= 4 ? 2 : 0); /* the sizes of an address and of a segment */

    struct frame_family family = {.has_extras = *letters == 'z'};
    family.code_unit = cursor_varint(&entry);
    family.data_unit = take_signed_varint(&entry);
    family.return_register = version == 1 ? cursor_u8(&entry) : cursor_varint(&entry);
    struct cursor extras = take_part(&entry, family.has_extras ? cursor_varint(&entry) : 0);
    family.instructions = entry;
    if (!is_family || entry.failed || !read_extras(table, &family, letters, extras))
        return NULL;
    table->family = family;
    table->family_number = offset + 1;
    return &table->family;
}

static bool read_description(struct frame_table *table, uint64_t offset,
                             struct frame_description *description)
{
    uint8_t offset_size;
    bool is_family;
    struct cursor entry = entry_at(table, offset, &offset_size);
    uint64_t link = take_family_link(table, &entry, offset_size, &is_family);
    const struct frame_family *family = is_family || entry.failed ? NULL : family_at(table, link);
    if (!family)
        return false;
    uint64_t start = frame_table_take_address(table, &entry, family->address_encoding);
    uint64_t size = take_encoded_number(&entry, family->address_encoding, table->word_size);
    cursor_take(&entry, family->has_extras ? cursor_varint(&entry) : 0);
    *description = (struct frame_description){
        .family = family, .start = start, .end = start + size, .instructions = entry};
    return !entry.failed;
}

static void build_index(struct frame_table *table)
{
    uint8_t offset_size;
    struct frame_description each;
    for (struct cursor rest = table->bytes; rest.left; take_table(&rest, &offset_size)) {
        uint64_t offset = table->bytes.left - rest.left;
        if (read_description(table, offset, &each) && is_live_code(each.start, each.end))
            vec_push(&table->ranges, (struct range){each.start, each.end, offset});
    }
    ranges_sort(&table->ranges);
}

static struct cursor cursor_at_address(const struct elf_file *file, uint64_t address)
{
    struct bytes bytes = elf_file_bytes(file, address);
    return (struct cursor){
        .next = bytes.data, .left = bytes.size, .swapped = elf_file_is_swapped(file)};
}

/* Reads .eh_frame_hdr in the one encoding that linkers write. */
static bool adopt_index(struct frame_table *table, const struct elf_file *file)
{
    table->address = table->index_address = file->frame_index_address;
    struct cursor header = table->bytes = cursor_at_address(file, table->address);
    uint8_t version = cursor_u8(&header);
    uint8_t address_encoding = cursor_u8(&header);
    uint8_t count_encoding = cursor_u8(&header);
    uint8_t entry_encoding = cursor_u8(&header);
    table->address = frame_table_take_address(table, &header, address_encoding);
    table->bytes = cursor_at_address(file, table->address);
    table->index_count = take_encoded_number(&header, count_encoding, table->word_size);
    const void *index = cursor_take_array(&header, table->index_count, sizeof *table->index);
    if (version == 1 && entry_encoding == (DW_EH_PE_datarel | DW_EH_PE_sdata4) && !header.failed &&
        !header.swapped)
        table->index = index;
    return table->index;
}

static struct frame_table *new_table(const struct elf_file *file)
{
    struct frame_table *table = xcalloc(1, sizeof *table);
    table->word_size = file->header.e_ident[EI_CLASS] == ELFCLASS32 ? 4 : 8;
    return table;
}

struct frame_table *frame_table_for_exceptions(const struct elf_file *file)
{
    struct frame_table *table = new_table(file);
    if (file->frame_index_address && adopt_index(table, file))
        return table;
    struct section section = elf_file_section(file, ".eh_frame");
    struct bytes bytes = section_bytes(&section);
    table->bytes = (struct cursor){
        .next = bytes.data, .left = bytes.size, .swapped = elf_file_is_swapped(file)};
    table->address = section.header.sh_addr;
    build_index(table);
    return table;
}

struct frame_table *frame_table_for_debuggers(const struct elf_file *file)
{
    struct frame_table *table = new_table(file);
    table->is_for_debuggers = true;
    table->section = debug_section_open(file, "frame");
    table->bytes = debug_section_at(&table->section, 0);
    build_index(table);
    return table;
}

static bool find_offset(const struct frame_table *table, uint64_t address, uint64_t *offset)
{
    if (!table->index) {
        const struct range *range = ranges_find(&table->ranges, address);
        *offset = range ? range->owner : 0;
        return range;
    }
    int64_t wanted = (int64_t)(address - table->index_address);
    size_t rank = 0;
    for (size_t count = table->index_count, half; (half = (count + 1) / 2) != 0; count /= 2) {
        __builtin_prefetch(&table->index[rank + half / 2]);
        __builtin_prefetch(&table->index[rank + half + half / 2]);
        rank += half & -(size_t)(table->index[rank + half - 1].start <= wanted);
    }
    if (!rank)
        return false;
    *offset = table->index_address + (uint64_t)table->index[rank - 1].description - table->address;
    return true;
}

bool frame_table_find(struct frame_table *table, uint64_t address, struct frame_description *found)
{
    uint64_t offset;
    return table && find_offset(table, address, &offset) &&
           read_description(table, offset, found) && address >= found->start &&
           address < found->end;
}

struct cursor frame_table_rest(const struct frame_table *table, const uint8_t *from)
{
    struct cursor rest = table->bytes;
    cursor_take(&rest, (uint64_t)(from - rest.next));
    return rest;
}

void frame_table_close(struct frame_table *table)
{
    if (!table)
        return;
    debug_section_close(&table->section);
    vec_free(&table->ranges);
    free(table);
}
