/* Appends numbers and strings to a byte vector: the inverse of a cursor, in this machine's order.
 */
#pragma once

#include "base/vec.h"

static inline void pack_bytes(byte_vec *out, const void *data, size_t size)
{
    vec_append(out, data, size);
}

static inline void pack_u16(byte_vec *out, uint16_t value)
{
    pack_bytes(out, &value, sizeof value);
}

static inline void pack_u32(byte_vec *out, uint32_t value)
{
    pack_bytes(out, &value, sizeof value);
}

static inline void pack_u64(byte_vec *out, uint64_t value)
{
    pack_bytes(out, &value, sizeof value);
}

static inline void pack_varint(byte_vec *out, uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        vec_push(out, (uint8_t)(value | 0x80));
    vec_push(out, (uint8_t)value);
}

static inline void pack_text(byte_vec *out, const char *text)
{
    pack_bytes(out, text, strlen(text) + 1);
}

static inline void pack_zeros(byte_vec *out, size_t count)
{
    (void)vec_extend(out, count);
}

/* Pads what was packed from `start` on to a multiple of `unit`. */
static inline void pack_padding(byte_vec *out, size_t start, size_t unit)
{
    size_t size = out->count - start;
    pack_zeros(out, ALIGN_UP(size, unit) - size);
}

static inline struct bytes packed(const byte_vec *vec)
{
    return (struct bytes){vec->items, vec->count};
}
