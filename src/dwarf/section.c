#include "dwarf/section.h"

#include "base/text.h"

#include <libdeflate.h>
#include <limits.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#define COMPRESS_ZSTD 2
/* deflate cannot do better, and debug information is far from it with zstd too. */
#define COMPRESSION_RATIO_LIMIT 1032
#define ZLIB_HEADER_SIZE 2

static bool is_named(const struct section *section, const char *name)
{
    const char *rest = section->name + starts_with(section->name, ".z");
    if (!*rest || !starts_with(rest + 1, "debug_"))
        return false;
    rest += strlen(".debug_");
    return starts_with(rest, name) &&
           (!rest[strlen(name)] || text_equal(rest + strlen(name), ".dwo"));
}

/* An object file may have several of one name. Those of types are in groups, or else come first. */
static struct section find(const struct elf_file *file, const char *name)
{
    struct section found = {0};
    for (struct section section = {0}; elf_file_next_section(file, &section);)
        if (is_named(&section, name) && !(section.header.sh_flags & SHF_GROUP))
            found = section;
    return found;
}

bool elf_has_debug_section(const struct elf_file *file, const char *name)
{
    return find(file, name).handle;
}

struct debug_section debug_section_open(const struct elf_file *file, const char *name)
{
    struct section stored = find(file, name);
    struct bytes bytes = section_bytes(&stored);
    struct cursor content = cursor_over(bytes.data, bytes.size);
    struct debug_section section = {.size = bytes.size, .is_swapped = elf_file_is_swapped(file)};
    GElf_Chdr header;
    if (stored.header.sh_flags & SHF_COMPRESSED) {
        if (!gelf_getchdr(stored.handle, &header))
            return (struct debug_section){0};
        cursor_take(&content, gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT));
        section.size = header.ch_size;
        section.is_packed = true;
        section.is_zstd = header.ch_type == COMPRESS_ZSTD;
    } else if (stored.name && starts_with(stored.name, ".z")) {
        cursor_take(&content, strlen("ZLIB"));
        section.size = be64toh(cursor_u64(&content));
        section.is_packed = true;
    }
    section.bytes = (struct bytes){content.next, content.left};
    bool is_sound = content.left && section.size / COMPRESSION_RATIO_LIMIT <= content.left;
    return is_sound ? section : (struct debug_section){0};
}

static bool inflate_into(const struct debug_section *section, uint8_t *out)
{
    struct bytes in = section->bytes;
    if (section->is_zstd)
        return ZSTD_decompress(out, section->size, in.data, in.size) == section->size;
    struct libdeflate_decompressor *inflater = allocated(libdeflate_alloc_decompressor());
    enum libdeflate_result result =
        libdeflate_zlib_decompress(inflater, in.data, in.size, out, section->size, NULL);
    libdeflate_free_decompressor(inflater);
    return result == LIBDEFLATE_SUCCESS;
}

static void inflate_whole(struct debug_section *section)
{
    section->inflated = xmalloc(section->size);
    section->size = inflate_into(section, section->inflated) ? section->size : 0;
    section->bytes = (struct bytes){section->inflated, section->size};
    section->is_packed = false;
}

struct cursor debug_section_at(struct debug_section *section, uint64_t offset)
{
    if (section->is_packed)
        inflate_whole(section);
    struct cursor cursor = {
        .next = section->bytes.data, .left = section->bytes.size, .swapped = section->is_swapped};
    cursor_take(&cursor, offset);
    return cursor;
}

void debug_section_close(struct debug_section *section)
{
    free(section->inflated);
    *section = (struct debug_section){0};
}

struct section_pass {
    z_stream zlib;
    uint64_t position;
    bool has_failed;
    uint8_t skipped[32 * KIB];
};

/* libdeflate cannot stop halfway or forget what it has written. */
struct section_pass *section_pass_start(const struct debug_section *section)
{
    struct bytes in = section->bytes;
    if (!section->is_packed || section->is_zstd || in.size < ZLIB_HEADER_SIZE || in.size > UINT_MAX)
        return NULL;
    /* Few passes reach the checksum at the end, so the stream is read as if it had none. */
    in = (struct bytes){in.data + ZLIB_HEADER_SIZE, in.size - ZLIB_HEADER_SIZE};
    struct section_pass *pass = xmalloc(sizeof *pass);
    memset(pass, 0, offsetof(struct section_pass, skipped));
    pass->zlib = (z_stream){.next_in = in.data, .avail_in = (uInt)in.size};
    pass->has_failed = inflateInit2(&pass->zlib, -MAX_WBITS) != Z_OK;
    return pass;
}

static bool zlib_read(z_stream *stream, uint8_t *out, uint32_t size)
{
    stream->next_out = out;
    stream->avail_out = size;
    int result = inflate(stream, Z_NO_FLUSH);
    return (result == Z_OK || result == Z_STREAM_END) && !stream->avail_out;
}

static bool inflate_next(struct section_pass *pass, uint8_t *out, size_t size)
{
    pass->position += size;
    pass->has_failed = pass->has_failed || !size || size > UINT32_MAX ||
                       !zlib_read(&pass->zlib, out, (uint32_t)size);
    return !pass->has_failed;
}

bool section_pass_read(struct section_pass *pass, uint64_t offset, uint8_t *out, size_t size)
{
    while (pass->position < offset)
        if (!inflate_next(pass, pass->skipped, MIN(offset - pass->position, sizeof pass->skipped)))
            return false;
    return pass->position == offset && inflate_next(pass, out, size);
}

void section_pass_end(struct section_pass *pass)
{
    if (pass)
        inflateEnd(&pass->zlib);
    free(pass);
}
