/* Reads V8's objects. A value is a tagged word: a small integer, or an object's address plus 1.
 * Whatever cannot be read is 0, which is no object, so a chain of fields needs one check. */
#pragma once

#include "base/map.h"
#include "runtimes/v8/layout.h"

#define V8_WORD 8
#define V8_NO_TYPE (-1)
/* Arrays of words and of bytes have their length first. */
#define V8_ARRAY_LENGTH 8
#define V8_ARRAY_DATA 16
#define V8_STRING_LENGTH 12

struct v8_heap {
    const struct v8_layout *layout;
    struct memory memory;
    struct map types; /* each plus one, by those maps that never move */
};

static inline bool v8_is_object(uint64_t value)
{
    return value % V8_WORD == 1 && value > UINT16_MAX && value < BIT(56);
}

/* Returns -1 for any other value. */
static inline int32_t v8_integer(uint64_t value)
{
    return (uint32_t)value ? -1 : (int32_t)(value >> 32);
}

static inline uint64_t v8_address(uint64_t object, int64_t offset)
{
    return object - 1 + (uint64_t)offset;
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, int64_t offset);
uint32_t v8_field_u32(const struct v8_heap *heap, uint64_t object, int64_t offset);
/* Of an array of words. A weak reference is made a strong one. */
uint64_t v8_element(const struct v8_heap *heap, uint64_t array, int64_t index);
int v8_type(struct v8_heap *heap, uint64_t object);

/* These two last until the next read. The second is the content of an array, from `data` on. */
struct bytes v8_memory(const struct v8_heap *heap, uint64_t address, size_t size);
struct bytes v8_bytes(const struct v8_heap *heap, uint64_t array, int data);

struct v8_text_sink {
    /* Gets the string piece by piece, in units of 1 or 2 bytes. It may not read the heap. */
    void (*take)(void *context, struct bytes units, size_t width);
    void *context;
};

/* Reads at most `limit` units. Fails if it is no string, or one that cannot be read. */
bool v8_read_string(struct v8_heap *heap, uint64_t string, size_t limit, struct v8_text_sink sink);
/* In UTF-8, for the caller to free. Returns NULL if it is empty too. */
char *v8_text(struct v8_heap *heap, uint64_t string);
