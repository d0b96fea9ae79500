/* Generated code follows a header that points to its Code object, and that points back. So the
 * nearest such pair below an address is the code that holds it, even if the function has since
 * been given other code. */
#include "runtimes/v8/code.h"

#include "base/clock.h"

#define PAGE 4096
#define HEADER_ALIGNMENT 16
#define CODE_SIZE_LIMIT MIB
#define CANDIDATE_LIMIT 64
#define FOREIGN_LIFE (10 * NS_PER_S)

#define CODE_KIND_MASK 15
#define REGEXP_KIND 3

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

static enum v8_code_kind kind_of(const struct v8_layout *layout, int number)
{
    if (number < layout->code.baseline_kind)
        return number == REGEXP_KIND ? V8_REGEXP : V8_STUB;
    int tier = number - layout->code.baseline_kind;
    return tier == 0 ? V8_BASELINE : tier == 1 ? V8_MAGLEV : V8_TURBOFAN;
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
                             .kind = kind_of(layout, kind),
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

bool v8_code_bind(struct v8_codes *codes, struct v8_code *code, struct v8_function *function,
                  uint64_t shared)
{
    struct v8_functions *functions = codes->functions;
    struct v8_heap *heap = &functions->heap;
    if (code->function == function)
        return true;
    uint64_t bytecode =
        code->kind == V8_BASELINE ? v8_bytecode_of(heap, v8_code_data(heap, code)) : 0;
    if (bytecode ? bytecode != v8_bytecode_of(heap, shared)
                 : v8_function_of(functions, v8_code_shared(heap, code)) != function)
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
        v8_read_baseline_lines(functions, code, bytecode);
    else
        v8_read_optimised_lines(functions, code);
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
