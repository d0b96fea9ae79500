/* The encodings that all of DWARF's sections share. */
#pragma once

#include "base/cursor.h"

#include <dwarf.h>

static inline int64_t take_signed_varint(struct cursor *cursor)
{
    size_t left = cursor->left;
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (left - cursor->left);
    bool is_negative = bits && bits < 64 && value >> (bits - 1);
    return (int64_t)(is_negative ? value | UINT64_MAX << bits : value);
}

static inline uint64_t take_number(struct cursor *cursor, size_t size)
{
    switch (size) {
    case 1:
        return cursor_u8(cursor);
    case 2:
        return cursor_u16(cursor);
    case 4:
        return cursor_u32(cursor);
    case 8:
        return cursor_u64(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

static inline struct cursor take_part(struct cursor *cursor, uint64_t size)
{
    struct bytes part = cursor_bytes(cursor, size);
    return (struct cursor){part.data, part.size, cursor->swapped, cursor->failed};
}

/* How a table's length is written also tells the size of the offsets within it. */
static inline uint64_t take_length(struct cursor *cursor, uint8_t *offset_size)
{
    uint32_t length = cursor_u32(cursor);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return length == UINT32_MAX ? cursor_u64(cursor) : length;
}

static inline struct cursor take_table(struct cursor *cursor, uint8_t *offset_size)
{
    return take_part(cursor, take_length(cursor, offset_size));
}

/* Linkers put the code that they discard at 0 or 1. */
static inline bool is_live_code(uint64_t start, uint64_t end)
{
    return start > 1 && start < end;
}
