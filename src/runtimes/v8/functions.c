#include "runtimes/v8/functions.h"

#include "base/text.h"
#include "runtimes/v8/positions.h"

#include <ctype.h>

#define SOURCE_LIMIT (128 * MIB)
#define LINE_LIMIT (4 * MIB)
#define ENTRY_OVERHEAD 128

#define SCRIPT_SOURCE 8
#define SCRIPT_NAME 16
#define SCRIPT_LINE_OFFSET 24
#define SCRIPT_ID 64
#define SCRIPT_SOURCE_URL 112
#define DEBUG_INFO_SCRIPT 24
#define INTERPRETER_DATA_BYTECODE 8

/* From the start of a SharedFunctionInfo, and then from its flags. */
#define SHARED_DATA 8
#define SHARED_SCOPE_INFO (-32)
#define SHARED_SCRIPT (-16)
#define SHARED_NUMBER 4

/* A ScopeInfo is a row of words, many of which are there only if a flag says so. */
enum { SCOPE_FLAGS, SCOPE_LOCAL_COUNT = 2, SCOPE_START };
#define SCOPE_HAS_CLASS_VARIABLE BIT(10)
#define SCOPE_HAS_NAME (BIT(12) | BIT(13))
#define SCOPE_HAS_INFERRED_NAME BIT(14)
#define SCOPE_LISTED_NAME_LIMIT 75 /* from here on they are in one table */

struct line_counter {
    u64_vec *starts;
    uint64_t position;
    bool is_after_return;
};

static void count_line_end(struct line_counter *counter, uint32_t unit, uint64_t position)
{
    u64_vec *starts = counter->starts;
    if (unit == '\n' && counter->is_after_return && vec_last(starts) == position)
        vec_last(starts)++;
    else if (starts->count < LINE_LIMIT)
        vec_push(starts, position + 1);
    counter->is_after_return = unit == '\r';
}

static void count_lines(void *context, struct bytes units, size_t width)
{
    struct line_counter *counter = context;
    for (size_t at = 0; at < units.size; at += width) {
        uint32_t unit = width == 1 ? units.data[at] : units.data[at] | units.data[at + 1] * 256U;
        if (unit == '\n' || unit == '\r' || (unit | 1) == 0x2029)
            count_line_end(counter, unit, counter->position + at / width);
    }
    counter->position += units.size / width;
}

/* An ES module is named by its URL. */
static void turn_url_into_path(char *name)
{
    if (!starts_with(name, "file:///"))
        return;
    char *out = name;
    for (const char *in = name + strlen("file://"); *in && *in != '?' && *in != '#'; in++) {
        bool is_escape = *in == '%' && isxdigit((uint8_t)in[1]) && isxdigit((uint8_t)in[2]);
        *out++ = is_escape ? (char)strtol((char[]){in[1], in[2], 0}, NULL, 16) : *in;
        in += is_escape ? 2 : 0;
    }
    *out = 0;
}

static void read_line_starts(struct v8_heap *heap, uint64_t source, u64_vec *starts)
{
    struct line_counter counter = {.starts = starts};
    vec_push(starts, 0);
    if (!v8_read_string(heap, source, SOURCE_LIMIT,
                        (struct v8_text_sink){.take = count_lines, .context = &counter}) ||
        counter.position == SOURCE_LIMIT || starts->count == LINE_LIMIT)
        vec_free(starts);
}

/* One that is found elsewhere has mostly moved. But an add-on can run a second isolate in the same
 * thread, and that counts its scripts anew. */
static const struct v8_script *find_script(struct v8_functions *functions, uint64_t object)
{
    struct v8_heap *heap = &functions->heap;
    int32_t id = v8_integer(v8_field(heap, object, SCRIPT_ID));
    struct v8_script *known = map_get(&functions->scripts_by_id, (uint32_t)id).pointer;
    if (known && known->object == object)
        return known;
    if (id <= 0 || v8_type(heap, object) != heap->layout->type.script)
        return NULL;
    uint64_t source = v8_field(heap, object, SCRIPT_SOURCE);
    struct v8_script script = {
        .file = v8_text(heap, v8_field(heap, object, SCRIPT_SOURCE_URL))
                    ?: v8_text(heap, v8_field(heap, object, SCRIPT_NAME)) ?: xstrdup("[eval]"),
        .first_line = v8_integer(v8_field(heap, object, SCRIPT_LINE_OFFSET)),
        .length = v8_field_u32(heap, source, V8_STRING_LENGTH),
        .number = (uint32_t)functions->scripts.count,
        .object = object,
        .seen_at = functions->now};
    turn_url_into_path(script.file);
    if (known && known->length == script.length && text_equal(known->file, script.file)) {
        free(script.file);
        known->object = object;
        return known;
    }
    read_line_starts(heap, source, &script.line_starts);
    functions->size += ENTRY_OVERHEAD + strlen(script.file) + script.line_starts.count * V8_WORD;
    vec_push(&functions->scripts, xmemdup(&script, sizeof script));
    map_put_pointer(&functions->scripts_by_id, (uint32_t)id, vec_last(&functions->scripts));
    return vec_last(&functions->scripts);
}

uint32_t v8_script_line(const struct v8_script *script, int32_t position)
{
    int64_t line = position < 0 ? 0 : (int64_t)u64_rank(&script->line_starts, (uint64_t)position);
    return line ? (uint32_t)MAX(line + script->first_line, 0) : 0;
}

static uint64_t scope_word(const struct v8_heap *heap, uint64_t scope, int64_t index)
{
    return v8_field(heap, scope, V8_WORD + index * V8_WORD);
}

/* Returns its name or NULL, and sets where it starts. */
static char *read_scope(struct v8_heap *heap, uint64_t scope, int32_t *start)
{
    /* They were a small integer, and later became a plain one. */
    uint64_t flags = scope_word(heap, scope, SCOPE_FLAGS);
    flags |= flags >> 32;
    int64_t locals = v8_integer(scope_word(heap, scope, SCOPE_LOCAL_COUNT));
    int64_t first = heap->layout->scope_info.first_variable;
    int64_t at = first + (locals < SCOPE_LISTED_NAME_LIMIT ? locals : 1) + locals +
                 !!(flags & SCOPE_HAS_CLASS_VARIABLE);
    char *name = flags & SCOPE_HAS_NAME ? v8_text(heap, scope_word(heap, scope, at)) : NULL;
    at += flags & SCOPE_HAS_NAME ? 2 : 0;
    if (!name && flags & SCOPE_HAS_INFERRED_NAME)
        name = v8_text(heap, scope_word(heap, scope, at));
    at += !!(flags & SCOPE_HAS_INFERRED_NAME);
    *start = v8_integer(scope_word(heap, scope, first > SCOPE_START ? SCOPE_START : at));
    return name;
}

/* A script's own code is number 0. Returns 0 on failure. */
static uint64_t add_to_table(struct v8_functions *functions, const struct v8_script *script,
                             uint64_t shared, uint32_t number)
{
    struct v8_heap *heap = &functions->heap;
    uint64_t scope = v8_field(heap, shared, heap->layout->shared.flags + SHARED_SCOPE_INFO);
    if (v8_type(heap, scope) != heap->layout->type.scope_info)
        return 0;
    int32_t start = 0;
    char *name = number ? read_scope(heap, scope, &start) : NULL;
    uint64_t address = function_table_add(
        functions->table,
        (struct interpreted_function){.runtime = functions->runtime,
                                      .name = name ?: "(anonymous)",
                                      .file = script->file,
                                      .first_line = v8_script_line(script, MAX(start, 0))});
    free(name);
    return address;
}

size_t v8_shared_size(const struct v8_layout *layout)
{
    return (size_t)layout->shared.flags + V8_WORD;
}

void v8_expect_script(const struct v8_heap *heap, uint64_t shared)
{
    uint64_t script = v8_field(heap, shared, heap->layout->shared.flags + SHARED_SCRIPT);
    if (v8_is_object(script))
        memory_expect(heap->memory, v8_address(script, 0), SCRIPT_ID + V8_WORD);
}

struct v8_function *v8_function_of(struct v8_functions *functions, uint64_t shared)
{
    struct v8_heap *heap = &functions->heap;
    const struct v8_layout *layout = heap->layout;
    if (v8_type(heap, shared) != layout->type.shared)
        return NULL;
    uint64_t owner = v8_field(heap, shared, layout->shared.flags + SHARED_SCRIPT);
    int type = v8_type(heap, owner);
    if (type == layout->type.debug_info)
        owner = v8_field(heap, owner, DEBUG_INFO_SCRIPT);
    else if (type != layout->type.script)
        return NULL;
    const struct v8_script *script = find_script(functions, owner);
    if (!script)
        return NULL;
    uint32_t number = v8_field_u32(heap, shared, layout->shared.flags + SHARED_NUMBER);
    uint64_t key = key_pair(script->number, number);
    struct v8_function *known = map_get(&functions->by_number, key).pointer;
    if (known)
        return known;

    struct v8_function function = {.script = script,
                                   .address = add_to_table(functions, script, shared, number)};
    if (!function.address)
        return NULL;
    functions->size += ENTRY_OVERHEAD;
    known = xmemdup(&function, sizeof function);
    map_put_pointer(&functions->by_number, key, known);
    return known;
}

uint64_t v8_bytecode_of(struct v8_heap *heap, uint64_t holder)
{
    const struct v8_layout *layout = heap->layout;
    if (v8_type(heap, holder) == layout->type.shared)
        holder = v8_field(heap, holder, SHARED_DATA);
    if (v8_type(heap, holder) == layout->type.code)
        holder = v8_field(heap, holder, layout->code.data);
    if (v8_type(heap, holder) == layout->type.interpreter_data)
        holder = v8_field(heap, holder, INTERPRETER_DATA_BYTECODE);
    return v8_type(heap, holder) == layout->type.bytecode ? holder : 0;
}

/* The first test mostly spares a read. */
bool v8_runs_bytecode(struct v8_heap *heap, uint64_t shared, uint64_t bytecode)
{
    return bytecode && (bytecode == v8_field(heap, shared, SHARED_DATA) ||
                        bytecode == v8_bytecode_of(heap, shared));
}

/* V8 drops bytecode that has long been idle, but compiles it the same way again. */
static void read_lines(struct v8_functions *functions, struct v8_function *function,
                       uint64_t bytecode)
{
    struct v8_heap *heap = &functions->heap;
    if (v8_type(heap, bytecode) != heap->layout->type.bytecode)
        return;
    function->bytecode_size = (uint32_t)v8_integer(v8_field(heap, bytecode, V8_ARRAY_LENGTH));
    uint64_t table = v8_field(heap, bytecode, heap->layout->bytecode.positions);
    struct v8_positions positions =
        v8_positions_over(heap->layout, v8_bytes(heap, table, V8_ARRAY_DATA));
    while (v8_positions_next(&positions))
        vec_push(&function->lines,
                 (struct v8_line){
                     .offset = positions.code_offset + 1,
                     .line = v8_script_line(function->script,
                                            v8_position_decode(positions.packed).in_script)});
    functions->size += function->lines.count * sizeof(struct v8_line);
}

/* The function's entry is at offset -1, so all are kept plus one. */
uint32_t v8_bytecode_line(struct v8_functions *functions, struct v8_function *function,
                          uint64_t bytecode, uint64_t offset)
{
    if (!function->lines.count)
        read_lines(functions, function, bytecode);
    size_t rank = vec_rank(&function->lines, offset, offset + 1);
    return rank && offset + 1 <= function->bytecode_size ? function->lines.items[rank - 1].line : 0;
}

void v8_functions_clear(struct v8_functions *functions)
{
    map_for_each (entry, &functions->by_number) {
        struct v8_function *function = entry->value.pointer;
        vec_free(&function->lines);
        free(function);
    }
    vec_for_each (script, &functions->scripts) {
        vec_free(&(*script)->line_starts);
        free((*script)->file);
        free(*script);
    }
    vec_free(&functions->scripts);
    map_free(&functions->scripts_by_id);
    map_free(&functions->by_number);
    map_free(&functions->heap.types);
    functions->size = 0;
}
