#include "dwarf/source.h"

#include "dwarf/function_name.h"
#include "dwarf/info.h"
#include "dwarf/lines.h"
#include "dwarf/split.h"

#define NESTING_LIMIT 256

/* A function or an inlined call. */
struct scope {
    struct function_name name;
    uint32_t call_file, call_line;
    range_vec calls; /* that were inlined directly into it */
};

struct unit_index {
    struct unit *unit;
    range_vec functions;
    enum { UNREAD, TOP_LEVEL_READ, ALL_READ } progress;
    struct map scopes; /* by their position */
    struct line_table lines;
    bool has_lines;
    struct arena arena;
};

struct source_index {
    struct dwarf *dwarf;
    struct split_units splits;
    range_vec listed_units, all_units;
    bool has_all_units;
    struct map units; /* by their offset */
    bool keeps_one_unit, lacks_split_unit;
    struct unit_index *last_unit;
    range_vec found;
    struct function_names names;
    struct arena arena;
};

struct source_index *source_index_open(const struct elf_file *file, const struct elf_file *shared)
{
    if (!elf_has_debug_section(file, "info"))
        return NULL;
    struct source_index *index = xcalloc(1, sizeof *index);
    index->dwarf = dwarf_open(file, shared ? dwarf_open(shared, NULL) : NULL);
    ranges_of_listed_units(index->dwarf, &index->listed_units);
    debug_section_close(&index->dwarf->sections[DEBUG_ARANGES]);
    ranges_sort(&index->listed_units);
    return index;
}

void source_index_locate_splits(struct source_index *index, const struct elf_file *package,
                                const char *folder)
{
    index->splits.folder = folder;
    if (package)
        split_units_use_package(&index->splits, package);
}

static void clear_unit_index(struct unit_index *unit)
{
    map_free(&unit->scopes);
    line_table_free(&unit->lines);
    arena_free(&unit->arena);
    *unit = (struct unit_index){.unit = unit->unit};
}

static struct unit_index *index_of_unit(struct source_index *index, const struct range *range)
{
    struct unit_index *known = range ? map_get(&index->units, range->owner).pointer : NULL;
    struct unit *unit = range && !known ? dwarf_unit_at(index->dwarf, range->owner) : NULL;
    if (!unit)
        return known;
    known = arena_copy(&index->arena, &(struct unit_index){.unit = unit}, sizeof *known);
    map_put_pointer(&index->units, range->owner, known);
    return known;
}

static struct unit_index *find_unit(struct source_index *index, uint64_t address)
{
    struct unit_index *listed = index_of_unit(index, ranges_find(&index->listed_units, address));
    if (listed)
        return listed;
    if (!index->has_all_units) {
        ranges_of_all_units(index->dwarf, &index->all_units);
        ranges_sort(&index->all_units);
        index->has_all_units = true;
    }
    return index_of_unit(index, ranges_find(&index->all_units, address));
}

static bool only_groups(uint64_t tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
           tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

/* Returns the ranges of the wanted entries below `parent`, sorted. They never grow again. */
static range_vec collect(struct source_index *index, struct unit_index *unit,
                         const struct entry *parent, uint64_t wanted_tag, bool everywhere)
{
    range_vec *found = &index->found;
    struct entry entry = {.next = parent->next};
    found->count = 0;
    for (size_t depth = parent->has_children;
         depth && entry.next.at < entry.next.unit->bytes.left;) {
        if (!entry_read(&entry, entry.next)) {
            depth--;
            continue;
        }
        if (entry.tag == wanted_tag)
            ranges_of_entry(&entry, entry.position.at, found);
        if (everywhere || only_groups(entry.tag))
            depth += entry.has_children;
        else
            entry.next = entry_sibling(&entry);
    }
    ranges_sort(found);
    return (range_vec){
        .items = arena_copy(&unit->arena, found->items, found->count * sizeof *found->items),
        .count = found->count};
}

/* Few functions lie inside types or other functions, so those are searched only after a miss. */
static const struct range *find_function(struct source_index *index, struct unit_index *unit,
                                         uint64_t address)
{
    const struct range *function;
    while (!(function = ranges_find(&unit->functions, address)) && unit->progress != ALL_READ) {
        struct unit *full = unit_in_full(&index->splits, unit->unit);
        struct entry root;
        if (entry_read_root(&root, full))
            unit->functions =
                collect(index, unit, &root, DW_TAG_subprogram, unit->progress != UNREAD);
        unit->progress++;
    }
    return function;
}

static const struct scope *scope_at(struct source_index *index, struct unit_index *unit,
                                    uint64_t at)
{
    struct scope *scope = map_get(&unit->scopes, at).pointer;
    if (scope)
        return scope;
    scope = arena_alloc(&unit->arena, sizeof *scope);
    map_put_pointer(&unit->scopes, at, scope);
    struct entry entry;
    if (entry_read(&entry,
                   (struct position){.unit = unit_in_full(&index->splits, unit->unit), .at = at}))
        *scope =
            (struct scope){.name = function_name(&index->names, &entry),
                           .call_file = (uint32_t)entry_number(&entry, ATTR_CALL_FILE, UINT32_MAX),
                           .call_line = (uint32_t)entry_number(&entry, ATTR_CALL_LINE, 0),
                           .calls = collect(index, unit, &entry, DW_TAG_inlined_subroutine, false)};
    return scope;
}

/* Outermost first. Returns how many. */
static size_t find_scopes(struct source_index *index, struct unit_index *unit, uint64_t address,
                          const struct scope *scopes[NESTING_LIMIT])
{
    size_t depth = 0;
    for (const struct range *range = find_function(index, unit, address);
         range && depth < NESTING_LIMIT; range = ranges_find(&scopes[depth++]->calls, address))
        scopes[depth] = scope_at(index, unit, range->owner);
    return depth;
}

void source_index_expect(struct source_index *index, const u64_vec *addresses)
{
    u64_vec offsets = {0};
    bool all_are_listed = true;
    vec_for_each (address, addresses) {
        const struct range *range = ranges_find(&index->listed_units, *address);
        all_are_listed &= range != NULL;
        if (range)
            vec_push(&offsets, range->owner);
    }
    /* Any other address leads to a search of every unit. */
    if (all_are_listed && index->dwarf->sections[DEBUG_INFO].is_packed) {
        vec_sort(&offsets, compare_u64);
        dwarf_gather_units(index->dwarf, &offsets);
    }
    vec_free(&offsets);
    index->keeps_one_unit = true;
}

uint64_t source_index_unit_number(struct source_index *index, uint64_t address)
{
    const struct unit_index *found = find_unit(index, address);
    return found ? found->unit->offset : 0;
}

static struct line_table *lines_of(struct unit_index *unit)
{
    if (!unit->has_lines)
        line_table_read(&unit->lines, unit->unit);
    unit->has_lines = true;
    return &unit->lines;
}

void source_index_find(struct source_index *index, uint64_t address, bool with_lines,
                       source_frame_vec *frames)
{
    struct unit_index *unit = find_unit(index, address);
    if (!unit)
        return;
    if (index->keeps_one_unit && index->last_unit && index->last_unit != unit)
        clear_unit_index(index->last_unit);
    index->last_unit = unit;
    const struct scope *scopes[NESTING_LIMIT];
    size_t depth = find_scopes(index, unit, address, scopes);
    index->lacks_split_unit |= !depth && unit->unit->split_id && !unit->unit->split;
    struct source_frame *frame = vec_extend(frames, MAX(depth, 1));
    const struct line_row *row = with_lines ? line_table_find(lines_of(unit), address) : NULL;
    if (row)
        *frame = (struct source_frame){
            .function = NULL, .file = line_table_path(&unit->lines, row->file), .line = row->line};
    for (; depth--; frame++) {
        const struct scope *scope = scopes[depth];
        frame->function = scope->name.text;
        frame->definition = &scope->name.definition;
        if (with_lines && depth)
            frame[1] =
                (struct source_frame){.function = NULL,
                                      .file = line_table_path(&unit->lines, scope->call_file),
                                      .line = scope->call_line};
    }
}

bool source_index_lacks_split_unit(const struct source_index *index)
{
    return index->lacks_split_unit;
}

const char *source_index_build_folder(struct source_index *index, uint64_t address)
{
    const struct unit_index *found = find_unit(index, address);
    struct entry root;
    return found && entry_read_root(&root, found->unit) ? entry_text(&root, ATTR_BUILD_FOLDER)
                                                        : NULL;
}

void source_index_close(struct source_index *index)
{
    if (!index)
        return;
    map_for_each (entry, &index->units)
        clear_unit_index(entry->value.pointer);
    map_free(&index->units);
    vec_free(&index->listed_units);
    vec_free(&index->all_units);
    vec_free(&index->found);
    function_names_free(&index->names);
    arena_free(&index->arena);
    split_units_free(&index->splits);
    dwarf_close(index->dwarf);
    free(index);
}
