#include "runtimes/v8/safepoints.h"

#define SAFEPOINT_LIMIT 1024
#define OPERATION_LIMIT 4096

/* A translation lists each frame and then its values. Only these operations matter here. */
enum { LAST_INTERPRETED_FRAME = 1, FIRST_BEGIN = 14, LAST_BEGIN = 15, MATCH_PREVIOUS = 44 };

static const uint8_t operand_counts[MATCH_PREVIOUS + 1] = {
    6, 4, 3, 3, 2, 1, 3, 4, 3, 3, 3, 1, 0, 0, 3, 3, 1, 1, 1, 0, 1, 1, 1,
    1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 1, 1, 1, 2, 1};

static uint32_t take_number(struct cursor *cursor, size_t size)
{
    uint64_t number = 0;
    cursor_copy(cursor, &number, size);
    return (uint32_t)number;
}

void v8_read_safepoints(struct bytes metadata, v8_safepoint_vec *safepoints)
{
    struct cursor cursor = cursor_over(metadata.data, metadata.size);
    cursor_u32(&cursor);
    uint32_t count = cursor_u32(&cursor);
    uint32_t sizes = cursor_u32(&cursor);
    cursor_u32(&cursor);
    bool can_deoptimise = sizes & 1;
    size_t registers_size = sizes >> 1 & 7;
    size_t offset_size = sizes >> 4 & 7;
    size_t number_size = sizes >> 7 & 7;
    uint32_t last = 0;
    for (uint32_t i = 0; can_deoptimise && i < MIN(count, SAFEPOINT_LIMIT); i++) {
        uint32_t offset = take_number(&cursor, offset_size);
        uint32_t number = take_number(&cursor, number_size); /* plus one */
        cursor_take(&cursor, offset_size + 1 + registers_size);
        if (cursor.failed || !number || offset <= last)
            continue;
        vec_push(safepoints,
                 (struct v8_safepoint){.return_offset = offset, .deoptimization = number - 1});
        last = offset;
    }
}

struct operation {
    uint8_t code;
    uint64_t operands[2]; /* the first ones */
};

/* A code beyond the last is a short form of it. */
static struct operation take_operation(struct cursor *cursor)
{
    struct operation operation = {.code = cursor_u8(cursor)};
    if (operation.code > MATCH_PREVIOUS)
        return (struct operation){.code = MATCH_PREVIOUS,
                                  .operands = {operation.code - (MATCH_PREVIOUS + 1U)}};
    for (size_t i = 0; i < operand_counts[operation.code]; i++) {
        uint64_t operand = cursor_varint(cursor);
        if (i < COUNT_OF(operation.operands))
            operation.operands[i] = operand;
    }
    return operation;
}

static bool begins_translation(struct operation operation)
{
    return operation.code >= FIRST_BEGIN && operation.code <= LAST_BEGIN;
}

static int64_t as_signed(uint64_t operand)
{
    return operand & 1 ? -(int64_t)(operand >> 1) : (int64_t)(operand >> 1);
}

static struct cursor cursor_from(struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes.data, bytes.size);
    cursor_take(&cursor, offset);
    return cursor;
}

/* It may say that a run of its operations are those at the same places in an earlier one. */
size_t v8_translate(struct bytes translations, size_t offset,
                    struct v8_translated_frame frames[V8_TRANSLATED_FRAME_LIMIT])
{
    struct cursor own = cursor_from(translations, offset);
    struct operation begin = take_operation(&own);
    struct cursor earlier = cursor_from(translations, offset - begin.operands[0]);
    if (!begins_translation(begin) || !begins_translation(take_operation(&earlier)))
        return 0;
    size_t count = 0;
    uint64_t matching = 0;
    for (size_t i = 0; i < OPERATION_LIMIT && !own.failed; i++) {
        if (!matching && !own.left)
            return count;
        struct operation operation = take_operation(&earlier);
        struct operation next = matching ? operation : take_operation(&own);
        if (next.code == MATCH_PREVIOUS)
            matching = next.operands[0];
        if (matching && earlier.failed)
            return 0;
        if (matching)
            matching--;
        else
            operation = next;
        if (begins_translation(operation))
            return count;
        if (operation.code > LAST_INTERPRETED_FRAME)
            continue;
        if (count == V8_TRANSLATED_FRAME_LIMIT)
            return 0;
        frames[count++] =
            (struct v8_translated_frame){.bytecode_offset = as_signed(operation.operands[0]),
                                         .literal = as_signed(operation.operands[1])};
    }
    return 0;
}
