/* Reads untrusted bytes without ever leaving them. A read past the end yields zero or NULL and
 * sets `failed` for good, so a parser reads all its fields and checks once. */
#pragma once

#include "base/common.h"

#include <byteswap.h>
#include <string.h>

struct cursor {
    const uint8_t *next;
    size_t left;
    bool swapped; /* numbers are in the other byte order */
    bool failed;
};

static inline struct cursor cursor_over(const void *data, size_t size)
{
    return (struct cursor){.next = data, .left = size};
}

static inline const void *cursor_fail(struct cursor *cursor)
{
    cursor->failed = true;
    cursor->left = 0;
    return NULL;
}

static inline const void *cursor_take(struct cursor *cursor, uint64_t size)
{
    if (size > cursor->left)
        return cursor_fail(cursor);
    const uint8_t *taken = cursor->next;
    if (size) {
        cursor->next += size;
        cursor->left -= size;
    }
    return taken;
}

static inline const void *cursor_take_array(struct cursor *cursor, uint64_t count, size_t item_size)
{
    uint64_t size;
    return __builtin_mul_overflow(count, item_size, &size) ? cursor_fail(cursor)
                                                           : cursor_take(cursor, size);
}

static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    const uint8_t *data = cursor_take(cursor, size);
    return (struct bytes){data, data ? size : 0};
}

static inline void cursor_copy(struct cursor *cursor, void *to, size_t size)
{
    const void *from = cursor_take(cursor, size);
    if (from)
        memcpy(to, from, size);
    else
        memset(to, 0, size);
}

static inline uint8_t cursor_u8(struct cursor *cursor)
{
    uint8_t value;
    cursor_copy(cursor, &value, sizeof value);
    return value;
}

static inline uint16_t cursor_u16(struct cursor *cursor)
{
    uint16_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swapped ? bswap_16(value) : value;
}

static inline uint32_t cursor_u32(struct cursor *cursor)
{
    uint32_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swapped ? bswap_32(value) : value;
}

static inline uint64_t cursor_u64(struct cursor *cursor)
{
    uint64_t value;
    cursor_copy(cursor, &value, sizeof value);
    return cursor->swapped ? bswap_64(value) : value;
}

/* An unsigned LEB128 number. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_u8(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (!(byte & 0x80))
            return value;
    }
    cursor_fail(cursor);
    return 0;
}

/* A string and its NUL; "" on failure. */
static inline const char *cursor_text(struct cursor *cursor)
{
    size_t length = cursor->next ? strnlen((const char *)cursor->next, cursor->left) : 0;
    const char *text = cursor_take(cursor, length + 1);
    return text ? text : "";
}
