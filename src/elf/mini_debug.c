#include "elf/mini_debug.h"

#include <lzma.h>

#define SIZE_LIMIT (256 * MIB)

struct elf_file *elf_open_mini_debug(const struct elf_file *file)
{
    struct section section = elf_file_section(file, ".gnu_debugdata");
    struct bytes stored = section_bytes(&section);
    lzma_stream stream = {.next_in = stored.data, .avail_in = stored.size};
    if (!stored.size || lzma_stream_decoder(&stream, SIZE_LIMIT, 0) != LZMA_OK)
        return NULL;

    byte_vec image = {0};
    lzma_ret result = LZMA_OK;
    while (result == LZMA_OK && image.count < SIZE_LIMIT) {
        vec_reserve(&image, 4 * stored.size);
        stream.next_out = image.items + image.count;
        stream.avail_out = image.capacity - image.count;
        result = lzma_code(&stream, LZMA_FINISH);
        image.count = stream.total_out;
    }
    lzma_end(&stream);
    if (result == LZMA_STREAM_END)
        return elf_file_adopt(image.items, image.count);
    vec_free(&image);
    return NULL;
}
