/* Reads the fields of Python's objects, and the content of its str and bytes. */
#pragma once

#include "base/memory.h"
#include "base/vec.h"
#include "runtimes/python/layout.h"

struct python_memory {
    struct memory memory;
    const struct python_layout *layout;
};

struct python_string {
    struct bytes data; /* its start; NULL if it is unsound. It lasts until the next read. */
    uint64_t length;   /* of the whole, in characters */
    uint8_t width;     /* of a character */
};

/* These give at most `limit` characters. */
struct python_string python_read_str(const struct python_memory *python, uint64_t address,
                                     size_t limit);
struct python_string python_read_bytes(const struct python_memory *python, uint64_t address,
                                       size_t limit);
/* As UTF-8, or as the bytes of a file name that was none. The caller frees it. */
char *python_string_text(struct python_string string);

/* Returns NULL unless all of it can be read. It lasts until the next read. */
static inline const uint8_t *python_read(const struct python_memory *python, uint64_t address,
                                         size_t size)
{
    struct memory_span span = memory_find(python->memory, address, size);
    return span.bytes.data && span_holds(span, address, size) ? span_at(span, address) : NULL;
}

static inline uint64_t word_at(const uint8_t *object, size_t offset)
{
    uint64_t word;
    memcpy(&word, object + offset, sizeof word);
    return word;
}

static inline int32_t int_at(const uint8_t *object, size_t offset)
{
    int32_t number;
    memcpy(&number, object + offset, sizeof number);
    return number;
}

/* Returns 0 for a NULL object, and for one that cannot be read. */
static inline uint64_t python_field(const struct python_memory *python, uint64_t object,
                                    size_t offset)
{
    const uint8_t *field = object ? python_read(python, object + offset, sizeof(uint64_t)) : NULL;
    return field ? word_at(field, 0) : 0;
}
