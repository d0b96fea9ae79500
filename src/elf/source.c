#include "elf/source.h"

#include "base/cursor.h"
#include "elf/function_name.h"

#include <dwarf.h>

#define NESTING_LIMIT 256

struct span {
    uint64_t start, end;
    struct scope *scope;
};

typedef VEC(struct span) span_vec;

/* A unit, a function or an inlined call. Each holds the spans of the next kind down. */
struct scope {
    Dwarf_Die die;
    uint32_t offset; /* of a listed unit, whose entry is read on first use */
    span_vec inner;
    enum { UNREAD, TOP_LEVEL_READ, ALL_READ } progress;
};

struct source_index {
    struct dwarf_file file, shared;
    span_vec listed_units, units;
    bool has_all_units;
    VEC(struct scope *) opened; /* those with spans to free */
    struct function_names names;
    struct arena arena;
};

static int compare_spans(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

static struct scope *find_scope(const span_vec *spans, uint64_t address)
{
    size_t rank = vec_rank(spans, start, address);
    return rank && address < spans->items[rank - 1].end ? spans->items[rank - 1].scope : NULL;
}

static void add_spans(struct source_index *index, span_vec *spans, Dwarf_Die *die)
{
    struct scope *scope = NULL;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
        /* Linkers put the code that they discard at 0 or 1. */
        if (start <= 1 || start >= end)
            continue;
        if (!scope) {
            scope = arena_alloc(&index->arena, sizeof *scope);
            scope->die = *die;
        }
        vec_push(spans, (struct span){start, end, scope});
    }
}

/* Reads .debug_aranges as 64-bit compilers write it, and stops at anything else. libdw's own reader
 * visits every unit. */
static void add_listed_units(struct source_index *index, struct bytes table)
{
    for (struct cursor sets = cursor_over(table.data, table.size); sets.left;) {
        struct bytes content = cursor_bytes(&sets, cursor_u32(&sets));
        struct cursor set = cursor_over(content.data, content.size);
        struct scope *unit = arena_alloc(&index->arena, sizeof *unit);
        uint16_t version = cursor_u16(&set);
        unit->offset = cursor_u32(&set);
        if (version != 2 || cursor_u8(&set) != sizeof(uint64_t) || cursor_u8(&set) != 0)
            break;
        cursor_u32(&set); /* padding */
        while (set.left) {
            uint64_t start = cursor_u64(&set);
            uint64_t end = start + cursor_u64(&set);
            if (start > 1 && start < end)
                vec_push(&index->listed_units, (struct span){start, end, unit});
        }
    }
    vec_sort(&index->listed_units, compare_spans);
}

struct source_index *source_index_open(const struct elf_file *file, const struct elf_file *shared)
{
    if (!elf_has_debug_section(file, "info"))
        return NULL;
    struct source_index *index = xcalloc(1, sizeof *index);
    index->file = dwarf_file_open(file);
    if (shared && index->file.dwarf) {
        index->shared = dwarf_file_open(shared);
        dwarf_setalt(index->file.dwarf, index->shared.dwarf);
    }
    struct section table = elf_file_section(index->file.inflated ?: file, ".debug_aranges");
    if (index->file.dwarf && !(table.header.sh_flags & SHF_COMPRESSED))
        add_listed_units(index, section_bytes(&table));
    return index;
}

/* The table spares reading every unit, but it may leave some out: clang writes none for its own. */
static struct scope *find_unit(struct source_index *index, uint64_t address)
{
    struct scope *unit = find_scope(&index->listed_units, address);
    Dwarf *dwarf = index->file.dwarf;
    Dwarf_Off next;
    size_t header_size;
    if (unit && !unit->die.addr &&
        dwarf_nextcu(dwarf, unit->offset, &next, &header_size, NULL, NULL, NULL) == 0)
        dwarf_offdie(dwarf, unit->offset + header_size, &unit->die);
    if (unit && unit->die.addr)
        return unit;

    if (!index->has_all_units) {
        Dwarf_Die die;
        for (Dwarf_CU *each = NULL;
             dwarf_get_units(dwarf, each, &each, NULL, NULL, &die, NULL) == 0;)
            add_spans(index, &index->units, &die);
        vec_sort(&index->units, compare_spans);
        index->has_all_units = true;
    }
    return find_scope(&index->units, address);
}

struct search {
    struct source_index *index;
    span_vec *spans;
    int wanted_tag;
    bool everywhere;
};

static void collect(const struct search *search, Dwarf_Die *parent, int depth)
{
    Dwarf_Die die;
    if (depth > NESTING_LIMIT || dwarf_child(parent, &die) != 0)
        return;
    do {
        int tag = dwarf_tag(&die);
        if (tag == search->wanted_tag)
            add_spans(search->index, search->spans, &die);
        bool only_groups = tag == DW_TAG_namespace || tag == DW_TAG_module ||
                           tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                           tag == DW_TAG_catch_block;
        if (only_groups || search->everywhere)
            collect(search, &die, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

static void read_scope(struct source_index *index, struct scope *scope, Dwarf_Die *root,
                       int wanted_tag)
{
    if (scope->progress == UNREAD)
        vec_push(&index->opened, scope);
    scope->inner.count = 0;
    collect(&(struct search){index, &scope->inner, wanted_tag, scope->progress != UNREAD}, root, 0);
    vec_sort(&scope->inner, compare_spans);
    scope->progress++;
}

/* Few functions lie inside types or other functions, so those are searched only after a miss. */
static struct scope *find_function(struct source_index *index, struct scope *unit, uint64_t address)
{
    struct scope *function;
    while (!(function = find_scope(&unit->inner, address)) && unit->progress != ALL_READ) {
        uint8_t type = 0;
        Dwarf_Die split = {0};
        dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
        read_scope(index, unit, type == DW_UT_skeleton && split.addr ? &split : &unit->die,
                   DW_TAG_subprogram);
    }
    return function;
}

static struct scope *find_inlined_call(struct source_index *index, struct scope *caller,
                                       uint64_t address)
{
    if (caller->progress == UNREAD)
        read_scope(index, caller, &caller->die, DW_TAG_inlined_subroutine);
    return find_scope(&caller->inner, address);
}

static void place_call(Dwarf_Die *call, struct source_frame *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word file;
    Dwarf_Word line = 0;
    Dwarf_Die unit;
    Dwarf_Files *files;
    dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &line);
    caller->line = (uint32_t)line;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &file) == 0 &&
        dwarf_getsrcfiles(dwarf_diecu(call, &unit, NULL, NULL), &files, NULL) == 0)
        caller->file = dwarf_filesrc(files, file, NULL, NULL);
}

static void place_address(Dwarf_Die *unit, uint64_t address, struct source_frame *frame)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        frame->file = dwarf_linesrc(row, NULL, NULL);
        frame->line = (uint32_t)line;
    }
}

void source_index_find(struct source_index *index, uint64_t address, bool with_lines,
                       source_frame_vec *frames)
{
    struct scope *unit = find_unit(index, address);
    if (!unit)
        return;
    struct scope *scopes[NESTING_LIMIT];
    size_t depth = 0;
    for (struct scope *scope = find_function(index, unit, address); scope && depth < NESTING_LIMIT;
         scope = find_inlined_call(index, scope, address))
        scopes[depth++] = scope;

    struct source_frame *frame = vec_extend(frames, MAX(depth, 1));
    if (with_lines)
        place_address(&unit->die, address, frame);
    for (; depth--; frame++) {
        frame->function = function_name(&index->names, &scopes[depth]->die);
        if (with_lines && depth)
            place_call(&scopes[depth]->die, frame + 1);
    }
}

void source_index_close(struct source_index *index)
{
    if (!index)
        return;
    vec_for_each (scope, &index->opened)
        vec_free(&(*scope)->inner);
    vec_free(&index->opened);
    vec_free(&index->listed_units);
    vec_free(&index->units);
    function_names_free(&index->names);
    arena_free(&index->arena);
    dwarf_file_close(&index->file);
    dwarf_file_close(&index->shared);
    free(index);
}
