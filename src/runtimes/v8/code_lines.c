#include "runtimes/v8/code_lines.h"

#include "runtimes/v8/positions.h"
#include "runtimes/v8/safepoints.h"

#define INLINING_LIMIT 1024
#define METADATA_LIMIT (64 * KIB)
#define WRAPPER_SHARED 8
/* From the index of the inlined calls in the data for deoptimising. */
#define DEOPTIMIZATION_SHARED (-1)
#define DEOPTIMIZATION_EXITS 1
#define DEOPTIMIZATION_ENTRIES 4
/* In words: an entry, and where it has the offset of its translation. */
#define ENTRY_SIZE 3
#define ENTRY_TRANSLATION 1

uint64_t v8_code_data(const struct v8_heap *heap, const struct v8_code *code)
{
    return v8_field(heap, code->header.code, heap->layout->code.data);
}

static struct bytes table_of(const struct v8_heap *heap, const struct v8_code *code)
{
    return v8_bytes(heap, v8_field(heap, code->header.code, heap->layout->code.positions),
                    V8_ARRAY_DATA);
}

uint64_t v8_code_shared(struct v8_heap *heap, const struct v8_code *code)
{
    if (code->kind != V8_TURBOFAN && code->kind != V8_MAGLEV)
        return 0;
    uint64_t shared = v8_element(heap, v8_code_data(heap, code),
                                 heap->layout->deoptimization.inlinings + DEOPTIMIZATION_SHARED);
    return v8_type(heap, shared) == heap->layout->type.shared
               ? shared
               : v8_field(heap, shared, WRAPPER_SHARED);
}

static uint32_t line_at(const struct v8_code *code, struct v8_position position)
{
    const struct v8_function *function = position.inlining == V8_NOT_INLINED ? code->function
                                         : (size_t)position.inlining < code->inlinings.count
                                             ? code->inlinings.items[position.inlining].callee
                                             : NULL;
    return function ? v8_script_line(function->script, position.in_script) : 0;
}

static void read_inlinings(struct v8_functions *functions, struct v8_code *code, uint64_t data)
{
    const struct v8_heap *heap = &functions->heap;
    uint64_t literals = v8_element(heap, data, heap->layout->deoptimization.literals);
    struct bytes stored = v8_bytes(
        heap, v8_element(heap, data, heap->layout->deoptimization.inlinings), V8_ARRAY_DATA);
    struct {
        uint64_t position;
        int32_t literal; /* -1 if the function is inlined into itself */
    } calls[INLINING_LIMIT];
    size_t count = MIN(stored.size / sizeof *calls, INLINING_LIMIT);
    if (count)
        memcpy(calls, stored.data, count * sizeof *calls);
    for (size_t i = 0; i < count; i++) {
        struct v8_function *callee =
            calls[i].literal < 0
                ? code->function
                : v8_function_of(functions, v8_element(heap, literals, calls[i].literal));
        vec_push(&code->inlinings, (struct v8_inlining){.callee = callee});
    }
    for (size_t i = 0; i < count; i++) {
        struct v8_position call = v8_position_decode(calls[i].position);
        code->inlinings.items[i].line = line_at(code, call);
        code->inlinings.items[i].outer = call.inlining;
    }
}

static void add_line(struct v8_code *code, struct v8_line line)
{
    v8_line_vec *lines = &code->lines;
    if (!lines->count || vec_last(lines).line != line.line ||
        vec_last(lines).inlining != line.inlining)
        vec_push(lines, line);
}

/* Returns the innermost of the frames at a call, and adds an inlined call for each of the others.
 */
static struct v8_line add_frames(struct v8_functions *functions, struct v8_code *code,
                                 const struct v8_translated_frame *frames, size_t count,
                                 uint64_t literals)
{
    struct v8_line at = {.inlining = V8_NOT_INLINED};
    for (size_t i = 0; i < count; i++) {
        uint64_t shared = v8_element(&functions->heap, literals, frames[i].literal);
        struct v8_function *function = v8_function_of(functions, shared);
        if (!function || (!i && function != code->function))
            return (struct v8_line){.inlining = V8_NOT_INLINED};
        if (i) {
            vec_push(
                &code->inlinings,
                (struct v8_inlining){.callee = function, .line = at.line, .outer = at.inlining});
            at.inlining = (int32_t)code->inlinings.count - 1;
        }
        uint64_t bytecode = function->lines.count ? 0 : v8_bytecode_of(&functions->heap, shared);
        at.line =
            v8_bytecode_line(functions, function, bytecode, (uint64_t)frames[i].bytecode_offset);
    }
    return at;
}

/* Only the last byte of each call gets a line. */
static void read_lines_of_calls(struct v8_functions *functions, struct v8_code *code, uint64_t data)
{
    const struct v8_heap *heap = &functions->heap;
    const struct v8_layout *layout = heap->layout;
    uint32_t size = v8_field_u32(heap, code->header.code, layout->code.size + 4);
    v8_safepoint_vec safepoints = {0};
    v8_read_safepoints(v8_memory(heap, code->end, MIN(size, METADATA_LIMIT)), &safepoints);
    struct bytes stored = v8_bytes(heap, v8_element(heap, data, 0), V8_ARRAY_DATA);
    byte_vec translations = {0};
    vec_append(&translations, stored.data, stored.size);
    uint64_t literals = v8_element(heap, data, layout->deoptimization.literals);
    vec_for_each (safepoint, &safepoints) {
        int64_t entry = layout->deoptimization.inlinings + DEOPTIMIZATION_ENTRIES +
                        (int64_t)safepoint->deoptimization * ENTRY_SIZE;
        int32_t offset = v8_integer(v8_element(heap, data, entry + ENTRY_TRANSLATION));
        struct v8_translated_frame frames[V8_TRANSLATED_FRAME_LIMIT];
        size_t count = v8_translate((struct bytes){translations.items, translations.count},
                                    (size_t)offset, frames);
        struct v8_line call = add_frames(functions, code, frames, count, literals);
        call.offset = safepoint->return_offset - 1;
        add_line(code, call);
        add_line(code, (struct v8_line){.offset = call.offset + 1, .inlining = V8_NOT_INLINED});
    }
    vec_free(&translations);
    vec_free(&safepoints);
}

void v8_read_optimised_lines(struct v8_functions *functions, struct v8_code *code)
{
    const struct v8_heap *heap = &functions->heap;
    uint64_t data = v8_code_data(heap, code);
    if (code->kind == V8_MAGLEV && heap->layout->reads_safepoints && !table_of(heap, code).size) {
        read_lines_of_calls(functions, code, data);
        return;
    }
    read_inlinings(functions, code, data);
    /* A frame that is to be deoptimised returns to one of these, which stand for no position. */
    int32_t exits = v8_integer(
        v8_element(heap, data, heap->layout->deoptimization.inlinings + DEOPTIMIZATION_EXITS));
    uint64_t end = exits > 0 ? (uint64_t)exits : code->end - code->start;

    struct v8_positions positions = v8_positions_over(heap->layout, table_of(heap, code));
    while (v8_positions_next(&positions) && positions.code_offset < end) {
        struct v8_position position = v8_position_decode(positions.packed);
        add_line(code, (struct v8_line){.offset = positions.code_offset,
                                        .line = line_at(code, position),
                                        .inlining = position.inlining});
    }
    add_line(code, (struct v8_line){.offset = end, .inlining = V8_NOT_INLINED});
}

/* Its table has the size of the prologue, and then that of the code for each bytecode. */
void v8_read_baseline_lines(struct v8_functions *functions, struct v8_code *code, uint64_t array)
{
    struct v8_function *function = code->function;
    const struct v8_heap *heap = &functions->heap;
    add_line(code,
             (struct v8_line){.line = v8_bytecode_line(functions, function, array, UINT64_MAX),
                              .inlining = V8_NOT_INLINED});
    struct bytes stored = v8_bytes(heap, array, heap->layout->bytecode.data);
    if (!stored.size || !function->lines.count)
        return;
    uint8_t *bytecode = xmemdup(stored.data, stored.size);
    struct bytes table = table_of(heap, code);
    struct cursor sizes = cursor_over(table.data, table.size);
    uint64_t offset = cursor_varint(&sizes);
    for (size_t at = 0, size; sizes.left; at += size) {
        size = v8_bytecode_size(heap->layout, (struct bytes){bytecode + at, stored.size - at});
        if (!size)
            break;
        add_line(code, (struct v8_line){.offset = offset,
                                        .line = v8_bytecode_line(functions, function, array, at),
                                        .inlining = V8_NOT_INLINED});
        offset += cursor_varint(&sizes);
    }
    add_line(code, (struct v8_line){.offset = offset, .inlining = V8_NOT_INLINED});
    free(bytecode);
}
