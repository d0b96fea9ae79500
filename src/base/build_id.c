#include "base/build_id.h"

#include "base/cursor.h"

#include <elf.h>
#include <stdio.h>

struct build_id build_id_from(const void *bytes, size_t size)
{
    struct build_id id = {0};
    id.size = (uint8_t)MIN(size, sizeof id.bytes);
    if (id.size)
        memcpy(id.bytes, bytes, id.size);
    return id;
}

struct build_id build_id_in_notes(struct bytes notes)
{
    for (struct cursor cursor = cursor_over(notes.data, notes.size); cursor.left;) {
        uint64_t name_size = cursor_u32(&cursor);
        uint64_t size = cursor_u32(&cursor);
        uint32_t type = cursor_u32(&cursor);
        const char *name = cursor_take(&cursor, ALIGN_UP(name_size, 4));
        const void *bytes = cursor_take(&cursor, ALIGN_UP(size, 4));
        if (!cursor.failed && type == NT_GNU_BUILD_ID && name_size == 4 && !memcmp(name, "GNU", 4))
            return build_id_from(bytes, size);
    }
    return (struct build_id){0};
}

bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
    return memcmp(a->bytes, b->bytes, sizeof a->bytes) == 0;
}

struct build_id_text build_id_text(const struct build_id *id)
{
    struct build_id_text hex = {0};
    for (size_t i = 0; i < id->size; i++)
        snprintf(hex.text + 2 * i, 3, "%02x", id->bytes[i]);
    return hex;
}
