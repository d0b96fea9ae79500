#include "runtimes/python/objects.h"

#include "base/text.h"

/* A longer one is no name and no table. */
#define LENGTH_LIMIT (64 * MIB)

static struct python_string read_content(const struct python_memory *python, uint64_t address,
                                         struct python_string string, size_t limit)
{
    size_t size = MIN(string.length, limit) * string.width;
    if (string.length <= LENGTH_LIMIT)
        string.data =
            (struct bytes){size ? python_read(python, address, size) : (const uint8_t *)"", size};
    return string;
}

struct python_string python_read_str(const struct python_memory *python, uint64_t address,
                                     size_t limit)
{
    const struct python_layout *layout = python->layout;
    const uint8_t *header = python_read(python, address, layout->string.ascii_size);
    if (!header)
        return (struct python_string){0};
    const uint8_t *fields = header + layout->object_size;
    uint32_t state =
        (uint32_t)int_at(fields, PYTHON_STRING_STATE_OFFSET) >> layout->string.kind_shift;
    struct python_string string = {.length = word_at(fields, PYTHON_SIZE_OFFSET),
                                   .width = state & PYTHON_STRING_KIND};
    if (__builtin_popcount(string.width) != 1)
        return (struct python_string){0};
    /* An instance of a subclass points to its characters. */
    uint64_t characters = !(state & PYTHON_STRING_IS_COMPACT)
                              ? python_field(python, address, layout->string.compact_size)
                          : state & PYTHON_STRING_IS_ASCII ? address + layout->string.ascii_size
                                                           : address + layout->string.compact_size;
    return read_content(python, characters, string, limit);
}

struct python_string python_read_bytes(const struct python_memory *python, uint64_t address,
                                       size_t limit)
{
    uint64_t fields = address + python->layout->object_size;
    const uint8_t *length = python_read(python, fields + PYTHON_SIZE_OFFSET, sizeof(uint64_t));
    if (!length)
        return (struct python_string){0};
    return read_content(python, fields + PYTHON_BYTES_OFFSET,
                        (struct python_string){.length = word_at(length, 0), .width = 1}, limit);
}

char *python_string_text(struct python_string string)
{
    char *text = xmalloc(4 * string.data.size + 1);
    char *end = text;
    for (size_t at = 0; at < string.data.size; at += string.width) {
        uint32_t code = 0;
        memcpy(&code, string.data.data + at, string.width);
        end = put_utf8(end, code);
    }
    *end = 0;
    return text;
}
