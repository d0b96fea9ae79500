#include "runtimes/v8/positions.h"

/* Wide and ExtraWide, and then the debugger's forms of them. */
#define PREFIX_COUNT 4

/* Bit 0 marks a position in V8's own sources. Both numbers are stored plus one. */
struct v8_position v8_position_decode(uint64_t packed)
{
    return (struct v8_position){.in_script =
                                    packed & 1 ? -1 : (int32_t)(packed >> 1 & (BIT(30) - 1)) - 1,
                                .inlining = (uint16_t)(packed >> 31) - 1};
}

struct v8_positions v8_positions_over(const struct v8_layout *layout, struct bytes table)
{
    return (struct v8_positions){.cursor = cursor_over(table.data, table.size),
                                 .flag_bits = layout->position_flag_bits,
                                 .code_offset = UINT64_MAX};
}

/* Each entry is the difference from the last. Signed numbers have their sign in bit 0. */
bool v8_positions_next(struct v8_positions *positions)
{
    positions->code_offset += cursor_varint(&positions->cursor) >> MAX(positions->flag_bits, 1);
    uint64_t step = cursor_varint(&positions->cursor);
    positions->packed += step >> 1 ^ -(step & 1);
    return !positions->cursor.failed;
}

size_t v8_bytecode_size(const struct v8_layout *layout, struct bytes bytecode)
{
    struct cursor cursor = cursor_over(bytecode.data, bytecode.size);
    uint8_t first = cursor_u8(&cursor);
    size_t size = first < PREFIX_COUNT
                      ? 1U + layout->bytecode_sizes[1 + first % 2][cursor_u8(&cursor)]
                      : layout->bytecode_sizes[0][first];
    return cursor.failed || size > bytecode.size ? 0 : size;
}
