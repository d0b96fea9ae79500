#include "dwarf/split.h"

#include "base/io.h"
#include "base/text.h"
#include "dwarf/info.h"

/* A package's .debug_cu_index: a hash table from a unit's id to a row. Each column of the row gives
 * the unit's part of one section. Version 2 is GNU's, for DWARF 4. */
struct package_index {
    uint32_t version, column_count, row_count, slot_count;
    struct cursor ids, rows, columns, offsets, sizes;
};

void split_units_use_package(struct split_units *splits, const struct elf_file *package)
{
    splits->package = dwarf_open(package, NULL);
    splits->package_index = debug_section_open(package, "cu_index");
}

static struct cursor take_array(struct cursor *cursor, uint64_t count, size_t size)
{
    return take_part(cursor, count > cursor->left ? UINT64_MAX : count * size);
}

static bool read_index(struct package_index *index, struct cursor bytes)
{
    struct cursor short_version = bytes;
    index->version = cursor_u32(&bytes) == 2 ? 2 : cursor_u16(&short_version);
    index->column_count = cursor_u32(&bytes);
    index->row_count = cursor_u32(&bytes);
    index->slot_count = cursor_u32(&bytes);
    uint64_t cell_count = (uint64_t)index->row_count * index->column_count;
    index->ids = take_array(&bytes, index->slot_count, sizeof(uint64_t));
    index->rows = take_array(&bytes, index->slot_count, sizeof(uint32_t));
    index->columns = take_array(&bytes, index->column_count, sizeof(uint32_t));
    index->offsets = take_array(&bytes, cell_count, sizeof(uint32_t));
    index->sizes = take_array(&bytes, cell_count, sizeof(uint32_t));
    return !bytes.failed && (index->version == 2 || index->version == 5);
}

static uint64_t item_at(struct cursor array, uint64_t number, size_t size)
{
    cursor_take_array(&array, number, size);
    return take_number(&array, size);
}

/* Rows count from 1, and 0 is none. */
static uint64_t find_row(const struct package_index *index, uint64_t id)
{
    uint64_t mask = index->slot_count - 1;
    for (uint64_t tries = 0, slot = id; tries < index->slot_count; tries++, slot += id >> 32 | 1) {
        uint64_t row = item_at(index->rows, slot & mask, sizeof(uint32_t));
        if (!row || item_at(index->ids, slot & mask, sizeof id) == id)
            return row;
    }
    return 0;
}

/* DW_SECT_*, which the dwarf.h of older elfutils lacks. */
enum { COLUMN_INFO = 1, COLUMN_ABBREV = 3, COLUMN_STR_OFFSETS = 6, COLUMN_RNGLISTS = 8 };

/* DEBUG_SECTION_COUNT for one that is not read. */
static enum dwarf_section section_of_column(const struct package_index *index, uint64_t column)
{
    switch (item_at(index->columns, column, sizeof(uint32_t))) {
    case COLUMN_INFO:
        return DEBUG_INFO;
    case COLUMN_ABBREV:
        return DEBUG_ABBREV;
    case COLUMN_STR_OFFSETS:
        return DEBUG_STR_OFFSETS;
    case COLUMN_RNGLISTS:
        return index->version == 5 ? DEBUG_RNGLISTS : DEBUG_SECTION_COUNT;
    default:
        return DEBUG_SECTION_COUNT;
    }
}

static struct debug_section section_over(struct cursor part)
{
    return (struct debug_section){.bytes = {.data = part.next, .size = part.left},
                                  .size = part.left,
                                  .is_swapped = part.swapped};
}

/* Returns the unit's parts of the package, as if they were its .dwo file. */
static struct dwarf *open_in_package(struct split_units *splits, uint64_t id)
{
    struct package_index index;
    uint64_t row =
        read_index(&index, debug_section_at(&splits->package_index, 0)) ? find_row(&index, id) : 0;
    if (!row)
        return NULL;
    struct dwarf *dwarf = xcalloc(1, sizeof *dwarf);
    dwarf->sections[DEBUG_STR] = section_over(dwarf_at(splits->package, DEBUG_STR, 0));
    for (uint64_t column = 0; column < index.column_count; column++) {
        enum dwarf_section section = section_of_column(&index, column);
        if (section == DEBUG_SECTION_COUNT)
            continue;
        uint64_t cell = (row - 1) * index.column_count + column;
        struct cursor rest =
            dwarf_at(splits->package, section, item_at(index.offsets, cell, sizeof(uint32_t)));
        dwarf->sections[section] =
            section_over(take_part(&rest, item_at(index.sizes, cell, sizeof(uint32_t))));
    }
    return dwarf;
}

/* Takes over `dwarf`, which may be NULL. */
static bool link_unit(struct split_units *splits, struct unit *skeleton, struct dwarf *dwarf)
{
    if (!dwarf)
        return false;
    dwarf_list_units(dwarf);
    vec_for_each (listed, &dwarf->all_units) {
        struct unit *split = dwarf_unit_at(dwarf, listed->offset);
        if (split && split->split_id == skeleton->split_id) {
            split->skeleton = skeleton;
            split->base_address = skeleton->base_address;
            skeleton->split = split;
            vec_push(&splits->found, dwarf);
            return true;
        }
    }
    dwarf_close(dwarf);
    return false;
}

static bool link_file(struct split_units *splits, struct unit *skeleton, const char *folder,
                      const char *name)
{
    char *path = xasprintf("%s/%s", folder, name);
    int fd = open_regular_file(path);
    struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd);
    close_fd(&fd);
    free(path);
    if (file && link_unit(splits, skeleton, dwarf_open(file, NULL))) {
        vec_push(&splits->files, file);
        return true;
    }
    elf_file_close(file);
    return false;
}

static bool link_split(struct split_units *splits, struct unit *skeleton)
{
    if (link_unit(splits, skeleton, open_in_package(splits, skeleton->split_id)))
        return true;
    struct entry root;
    const char *name = entry_read_root(&root, skeleton) ? entry_text(&root, ATTR_SPLIT_FILE) : NULL;
    if (!name)
        return false;
    const char *build_folder = *name == '/' ? "" : entry_text(&root, ATTR_BUILD_FOLDER) ?: ".";
    return link_file(splits, skeleton, build_folder, name) ||
           (splits->folder && (link_file(splits, skeleton, splits->folder, name) ||
                               link_file(splits, skeleton, splits->folder, base_name(name))));
}

struct unit *unit_in_full(struct split_units *splits, struct unit *unit)
{
    if (unit->split_id && !unit->sought_split)
        link_split(splits, unit);
    unit->sought_split = true;
    return unit->split ?: unit;
}

void split_units_free(struct split_units *splits)
{
    vec_for_each (dwarf, &splits->found)
        dwarf_close(*dwarf);
    vec_for_each (file, &splits->files)
        elf_file_close(*file);
    vec_free(&splits->found);
    vec_free(&splits->files);
    debug_section_close(&splits->package_index);
    dwarf_close(splits->package);
}
