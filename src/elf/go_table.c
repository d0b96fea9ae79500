/* The layout is that of Go's runtime/symtab.go. */
#include "elf/go_table.h"

#include "base/cursor.h"
#include "base/text.h"
#include "elf/go_module.h"

#define INLINE_INDEX_TABLE 2
#define INLINE_TREE_DATA 3
#define NESTING_LIMIT 256
#define ABSENT UINT32_MAX

enum { FLAG_TOP_FRAME = 1, FLAG_WRITES_SP = 2 };

struct go_table {
    bool is_1_20;
    uint8_t instruction_unit, word_size;
    uint64_t function_count, text;
    struct bytes names, units, files, programs, functions;
    struct bytes function_data; /* empty if it was not found; inlined calls are then unknown */
};

struct function {
    uint64_t start, end;
    uint32_t name, unit;
    uint32_t frame_sizes, files, lines, inline_indexes; /* programs */
    uint32_t inline_tree;
    uint8_t flags;
};

static struct cursor at(struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    cursor_take(&cursor, offset);
    return cursor;
}

static uint32_t u32_at(struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = at(bytes, offset);
    return cursor_u32(&cursor);
}

static uint64_t word_at(const struct go_table *table, struct bytes bytes, uint64_t index)
{
    struct cursor cursor = at(bytes, index * table->word_size);
    return table->word_size == 8 ? cursor_u64(&cursor) : cursor_u32(&cursor);
}

static const char *text_at(struct bytes bytes, uint32_t offset)
{
    struct cursor cursor = at(bytes, offset);
    const char *text = cursor_text(&cursor);
    return *text ? text : NULL;
}

static struct bytes rest_of(struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = at(bytes, offset);
    return cursor_bytes(&cursor, cursor.left);
}

struct go_table *go_table_open(const struct elf_file *file)
{
    struct go_module module = go_module_find(file);
    if (!module.text)
        return NULL;
    struct bytes all = module.table;
    struct go_table table = {.is_1_20 = u32_at(all, 0) == GO_MAGIC_1_20,
                             .instruction_unit = all.data[6],
                             .word_size = all.data[7],
                             .text = module.text,
                             .function_data = module.function_data};
    struct bytes header = rest_of(all, 8);
    struct bytes *parts[] = {&table.names, &table.units, &table.files, &table.programs,
                             &table.functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = rest_of(all, word_at(&table, header, 3 + i));
    table.function_count = MIN(word_at(&table, header, 0), table.functions.size / 8);
    return xmemdup(&table, sizeof table);
}

static bool read_function(const struct go_table *table, uint32_t offset, struct function *function)
{
    struct cursor cursor = at(table->functions, offset);
    function->start = table->text + cursor_u32(&cursor);
    function->name = cursor_u32(&cursor);
    cursor_take(&cursor, 8);
    function->frame_sizes = cursor_u32(&cursor);
    function->files = cursor_u32(&cursor);
    function->lines = cursor_u32(&cursor);
    uint64_t program_count = cursor_u32(&cursor);
    function->unit = cursor_u32(&cursor);
    cursor_take(&cursor, table->is_1_20 ? 5 : 1);
    function->flags = cursor_u8(&cursor);
    cursor_take(&cursor, 1);
    uint64_t data_count = cursor_u8(&cursor);
    struct bytes programs = cursor_bytes(&cursor, 4 * program_count);
    function->inline_indexes = u32_at(programs, 4 * INLINE_INDEX_TABLE);
    function->inline_tree =
        data_count > INLINE_TREE_DATA
            ? u32_at(cursor_bytes(&cursor, 4 * data_count), 4 * INLINE_TREE_DATA)
            : ABSENT;
    return !cursor.failed;
}

/* The index holds pairs of a start and a place, and then the end of the last function. */
static bool find_function(const struct go_table *table, uint64_t address, struct function *function)
{
    uint64_t low = 0;
    for (uint64_t high = table ? table->function_count + 1 : 0; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        if (table->text + u32_at(table->functions, 8 * middle) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || low > table->function_count)
        return false;
    function->end = table->text + u32_at(table->functions, 8 * low);
    return read_function(table, u32_at(table->functions, 8 * low - 4), function);
}

/* A program is pairs of changes, to a value and to the address. Returns -1 for no value. */
static int32_t run(const struct go_table *table, const struct function *function, uint32_t program,
                   uint64_t address)
{
    struct cursor cursor = at(table->programs, program);
    uint32_t value = UINT32_MAX;
    for (uint64_t reached = function->start; program && !cursor.failed;) {
        uint32_t change = (uint32_t)cursor_varint(&cursor);
        if (!change && reached != function->start)
            break;
        value += -(change & 1) ^ change >> 1;
        reached += cursor_varint(&cursor) * table->instruction_unit;
        if (address < reached)
            return (int32_t)value;
    }
    return -1;
}

bool go_table_function(const struct go_table *table, uint64_t address, struct go_function *found)
{
    struct function function;
    if (!find_function(table, address, &function))
        return false;
    const char *name = text_at(table->names, function.name);
    int32_t size = run(table, &function, function.frame_sizes, address);
    if (!name || size < 0)
        return false;
    *found = (struct go_function){.name = name,
                                  .start = function.start,
                                  .end = function.end,
                                  .frame_size = (uint32_t)size,
                                  .starts_stack = function.flags & FLAG_TOP_FRAME,
                                  .moves_stack = function.flags & FLAG_WRITES_SP};
    return true;
}

static struct source_frame place(const struct go_table *table, const struct function *function,
                                 uint64_t address, uint32_t name)
{
    int32_t file = run(table, function, function->files, address);
    int32_t line = run(table, function, function->lines, address);
    struct source_frame frame = {.function = text_at(table->names, name)};
    if (file >= 0 && line >= 0) {
        uint64_t index = (uint64_t)function->unit + (uint32_t)file;
        frame.file = text_at(table->files, u32_at(table->units, 4 * index));
        frame.line = (uint32_t)line;
    }
    return frame;
}

void go_table_find(const struct go_table *table, uint64_t address, source_frame_vec *frames)
{
    struct function function;
    if (!find_function(table, address, &function) ||
        run(table, &function, function.frame_sizes, address) < 0)
        return;
    struct bytes tree = rest_of(table->function_data, function.inline_tree);
    for (int depth = 0; tree.size && depth < NESTING_LIMIT; depth++) {
        int32_t index = run(table, &function, function.inline_indexes, address);
        if (index < 0)
            break;
        /* Each call names its function, and an instruction that has the line of the call. */
        struct bytes call = rest_of(tree, (uint64_t)index * (table->is_1_20 ? 16 : 20));
        vec_push(frames, place(table, &function, address, u32_at(call, table->is_1_20 ? 4 : 12)));
        address = function.start + u32_at(call, table->is_1_20 ? 8 : 16);
    }
    vec_push(frames, place(table, &function, address, function.name));
}
