/* Generated code follows a header that points to its Code object, and that points back. So the
 * nearest such pair below an address is the code that holds it, even if the function has since
 * been given other code. */
#include "runtimes/v8/code.h"

#include "base/clock.h"
#include "runtimes/v8/positions.h"

#define PAGE 4096
#define HEADER_ALIGNMENT 16
#define CODE_SIZE_LIMIT MIB
#define CANDIDATE_LIMIT 64
#define FOREIGN_LIFE (10 * NS_PER_S)
#define INLINING_LIMIT 1024

#define CODE_KIND_MASK 15
#define REGEXP_KIND 3
#define WRAPPER_SHARED 8
/* From the index of the inlined calls in the data for deoptimising. */
#define DEOPTIMIZATION_SHARED (-1)
#define DEOPTIMIZATION_EXITS 1

struct v8_code_entry {
    uint64_t start;
    struct v8_code *code;
};

static void forget_lines(struct v8_code *code)
{
    code->function = NULL;
    vec_free(&code->lines);
    vec_free(&code->inlinings);
}

static void free_code(struct v8_code *code)
{
    forget_lines(code);
    free(code);
}

static struct v8_code *find_remembered(const struct v8_codes *codes, uint64_t address)
{
    size_t rank = vec_rank(&codes->sorted, start, address);
    struct v8_code *code = rank ? codes->sorted.items[rank - 1].code : NULL;
    return code && address < code->end ? code : NULL;
}

const struct v8_code *v8_code_remembered(const struct v8_codes *codes, uint64_t address)
{
    return find_remembered(codes, address);
}

/* It replaces all that it overlaps. */
static struct v8_code *remember(struct v8_codes *codes, struct v8_code code)
{
    __auto_type sorted = &codes->sorted;
    size_t after = vec_rank(sorted, start, code.end - 1);
    size_t at = after;
    while (at && sorted->items[at - 1].code->end > code.start)
        free_code(sorted->items[--at].code);
    vec_reserve(sorted, 1);
    memmove(sorted->items + at + 1, sorted->items + after,
            (sorted->count - after) * vec_item_size(sorted));
    sorted->count = sorted->count - (after - at) + 1;
    sorted->items[at] =
        (struct v8_code_entry){.start = code.start, .code = xmemdup(&code, sizeof code)};
    codes->functions->size += sizeof code;
    return sorted->items[at].code;
}

static bool read_header(const struct v8_heap *heap, uint64_t start, struct v8_code_header *header)
{
    return memory_read(heap->memory, start - (uint64_t)heap->layout->code.header_size, header,
                       sizeof *header);
}

/* Fails unless code starts there. */
static bool read_code(struct v8_codes *codes, uint64_t start, struct v8_code *code)
{
    struct v8_heap *heap = &codes->functions->heap;
    const struct v8_layout *layout = heap->layout;
    struct v8_code_header header;
    if (!read_header(heap, start, &header) ||
        v8_field(heap, header.code, layout->code.start) != start ||
        v8_type(heap, header.code) != layout->type.code)
        return false;
    int kind = (int)(v8_field_u32(heap, header.code, layout->code.flags) & CODE_KIND_MASK);
    *code = (struct v8_code){.start = start,
                             .end = start + v8_field_u32(heap, header.code, layout->code.size),
                             .kind = kind > layout->code.baseline_kind    ? V8_OPTIMISED
                                     : kind == layout->code.baseline_kind ? V8_BASELINE
                                     : kind == REGEXP_KIND                ? V8_REGEXP
                                                                          : V8_STUB,
                             .header = header,
                             .seen_at = codes->functions->now};
    codes->last_found = start;
    if (v8_is_object(header.map))
        codes->header_map = header.map;
    return true;
}

/* Returns the highest place at or below `top`, in its page, where a header may lie; or 0. */
static uint64_t find_candidate(const struct v8_codes *codes, struct memory_span page, uint64_t top)
{
    for (uint64_t at = top - top % HEADER_ALIGNMENT; at / PAGE == top / PAGE;
         at -= HEADER_ALIGNMENT) {
        uint64_t words[2];
        memcpy(words, span_at(page, at), sizeof words);
        if (v8_is_object(words[1]) &&
            (codes->header_map ? words[0] == codes->header_map : v8_is_object(words[0])))
            return at;
    }
    return 0;
}

/* V8 may put code there at any moment. */
static bool is_blank(struct memory_span page, uint64_t start)
{
    static const uint8_t zeros[PAGE];
    return memcmp(span_at(page, start), zeros, PAGE) == 0;
}

enum search { SEARCH_FOUND, SEARCH_FAILED, SEARCH_FOREIGN };

static enum search search_below(struct v8_codes *codes, uint64_t address, struct v8_code *code)
{
    const struct v8_heap *heap = &codes->functions->heap;
    size_t candidates = 0;
    uint64_t top = address;
    while (top >= PAGE && address - top < CODE_SIZE_LIMIT &&
           !map_get(&codes->foreign_pages, top / PAGE).number) {
        struct memory_span page = memory_find(heap->memory, top - top % PAGE, PAGE);
        if (!span_holds(page, top - top % PAGE, PAGE))
            return top == address ? SEARCH_FAILED : SEARCH_FOREIGN;
        if (is_blank(page, top - top % PAGE))
            return SEARCH_FAILED;
        uint64_t at = find_candidate(codes, page, top);
        if (at && read_code(codes, at + (uint64_t)heap->layout->code.header_size, code))
            return address >= code->start && address < code->end ? SEARCH_FOUND : SEARCH_FAILED;
        if (at && (codes->header_map || ++candidates == CANDIDATE_LIMIT))
            return SEARCH_FAILED;
        top = (at ?: top - top % PAGE) - 1;
    }
    for (uint64_t page = top / PAGE + 1; page <= address / PAGE; page++)
        map_put_number(&codes->foreign_pages, page, true);
    return SEARCH_FOREIGN;
}

struct v8_code *v8_code_at(struct v8_codes *codes, uint64_t address)
{
    struct v8_code *known = find_remembered(codes, address);
    struct v8_code_header header;
    if (known && read_header(&codes->functions->heap, known->start, &header) &&
        header.code == known->header.code && header.next == known->header.next)
        return known;
    if (codes->functions->now - codes->foreign_since > FOREIGN_LIFE) {
        map_free(&codes->foreign_pages);
        codes->foreign_since = codes->functions->now;
    }
    struct v8_code code;
    enum search search = search_below(codes, address, &code);
    if (search == SEARCH_FOREIGN)
        map_put_number(&codes->foreign_pages, address / PAGE, true);
    return search == SEARCH_FOUND ? remember(codes, code) : NULL;
}

static uint64_t data_of(const struct v8_heap *heap, const struct v8_code *code)
{
    return v8_field(heap, code->header.code, heap->layout->code.data);
}

static struct bytes table_of(const struct v8_heap *heap, const struct v8_code *code)
{
    return v8_bytes(heap, v8_field(heap, code->header.code, heap->layout->code.positions),
                    V8_ARRAY_DATA);
}

uint64_t v8_code_shared(const struct v8_codes *codes, const struct v8_code *code)
{
    struct v8_heap *heap = &codes->functions->heap;
    if (code->kind != V8_OPTIMISED)
        return 0;
    uint64_t shared = v8_element(heap, data_of(heap, code),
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
        const struct v8_function *callee =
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

static void read_optimised_lines(struct v8_functions *functions, struct v8_code *code)
{
    const struct v8_heap *heap = &functions->heap;
    uint64_t data = data_of(heap, code);
    read_inlinings(functions, code, data);
    /* A frame that is to be deoptimised returns to one of these, which stand for no position. */
    int32_t exits = v8_integer(
        v8_element(heap, data, heap->layout->deoptimization.inlinings + DEOPTIMIZATION_EXITS));
    uint64_t end = exits > 0 ? (uint64_t)exits : code->end - code->start;

    struct v8_position position = {.in_script = -1, .inlining = V8_NOT_INLINED};
    struct v8_positions positions = v8_positions_over(heap->layout, table_of(heap, code));
    while (v8_positions_next(&positions) && positions.code_offset < end) {
        position = v8_position_decode(positions.packed);
        add_line(code, (struct v8_line){.offset = positions.code_offset,
                                        .line = line_at(code, position),
                                        .inlining = position.inlining});
    }
    add_line(code, (struct v8_line){.offset = end, .inlining = V8_NOT_INLINED});
}

/* Its table has the size of the prologue, and then that of the code for each bytecode. */
static void read_baseline_lines(struct v8_functions *functions, struct v8_code *code,
                                struct v8_function *function, uint64_t array)
{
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

bool v8_code_bind(struct v8_codes *codes, struct v8_code *code, struct v8_function *function,
                  uint64_t shared)
{
    struct v8_functions *functions = codes->functions;
    struct v8_heap *heap = &functions->heap;
    if (code->function == function)
        return true;
    uint64_t bytecode = code->kind == V8_BASELINE ? v8_bytecode_of(heap, data_of(heap, code)) : 0;
    if (bytecode ? bytecode != v8_bytecode_of(heap, shared)
                 : v8_function_of(functions, v8_code_shared(codes, code)) != function)
        return false;
    /* Other code may have come to lie at just the same addresses. */
    if (code->function) {
        forget_lines(code);
        uint64_t end = code->end;
        if (!read_code(codes, code->start, code))
            return false;
        code->end = MIN(code->end, end);
    }
    code->function = function;
    if (bytecode)
        read_baseline_lines(functions, code, function, bytecode);
    else
        read_optimised_lines(functions, code);
    functions->size += (code->lines.count + code->inlinings.count) * sizeof(struct v8_line);
    return true;
}

void v8_codes_clear(struct v8_codes *codes)
{
    vec_for_each (entry, &codes->sorted)
        free_code(entry->code);
    vec_free(&codes->sorted);
    map_free(&codes->foreign_pages);
}
