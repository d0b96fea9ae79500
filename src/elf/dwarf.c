#include "elf/dwarf.h"

#include "base/pack.h"
#include "base/text.h"

#include <libdeflate.h>
#include <zstd.h>

#define COMPRESS_ZSTD 2
/* deflate cannot do better, and debug information is far from it with zstd too. */
#define COMPRESSION_RATIO_LIMIT 1032

bool elf_has_debug_section(const struct elf_file *file, const char *name)
{
    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        const char *rest = strstr(section.name, "debug_");
        if (rest && text_equal(rest + strlen("debug_"), name))
            return true;
    }
    return false;
}

static bool is_needed(const char *section)
{
    static const char *const needed[] = {".debug_info",  ".debug_aranges",     ".debug_abbrev",
                                         ".debug_str",   ".debug_line",        ".debug_line_str",
                                         ".debug_addr",  ".debug_ranges",      ".debug_rnglists",
                                         ".debug_frame", ".debug_str_offsets", ".gnu_debugaltlink"};
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (text_equal(section, needed[i]))
            return true;
    return false;
}

/* The copy is 64-bit, which DWARF's units do not mind, and in this machine's byte order. */
static bool is_worth_copying(const struct elf_file *file)
{
    bool little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    if (file->header.e_ident[EI_DATA] != (little ? ELFDATA2LSB : ELFDATA2MSB))
        return false;
    for (struct section section = {0}; elf_file_next_section(file, &section);)
        if (section.header.sh_flags & SHF_COMPRESSED)
            return true;
    return false;
}

static bool inflate_into(uint32_t method, struct bytes in, uint8_t *out, size_t size)
{
    if (method == COMPRESS_ZSTD)
        return ZSTD_decompress(out, size, in.data, in.size) == size;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    bool done = inflater && libdeflate_zlib_decompress(inflater, in.data, in.size, out, size,
                                                       NULL) == LIBDEFLATE_SUCCESS;
    libdeflate_free_decompressor(inflater);
    return done;
}

static void pack_content(byte_vec *image, const struct elf_file *file,
                         const struct section *section)
{
    struct bytes stored = section_bytes(section);
    GElf_Chdr header;
    size_t header_size = gelf_fsize(file->elf, ELF_T_CHDR, 1, EV_CURRENT);
    if (stored.size < header_size || !gelf_getchdr(section->handle, &header)) {
        pack_bytes(image, stored.data, stored.size);
        return;
    }
    if (header.ch_size / COMPRESSION_RATIO_LIMIT > stored.size)
        return;
    vec_reserve(image, header.ch_size);
    stored = (struct bytes){stored.data + header_size, stored.size - header_size};
    if (inflate_into(header.ch_type, stored, image->items + image->count, header.ch_size))
        image->count += header.ch_size;
}

static struct elf_file *copy_inflated(const struct elf_file *file)
{
    byte_vec image = {0};
    byte_vec names = {0};
    VEC(Elf64_Shdr) headers = {0};
    pack_zeros(&image, sizeof(Elf64_Ehdr));
    pack_text(&names, "");
    vec_push(&headers, (Elf64_Shdr){0});

    for (struct section section = {0}; elf_file_next_section(file, &section);) {
        if (!is_needed(section.name))
            continue;
        size_t start = image.count;
        pack_content(&image, file, &section);
        vec_push(&headers, (Elf64_Shdr){(uint32_t)names.count, SHT_PROGBITS, .sh_offset = start,
                                        .sh_size = image.count - start});
        pack_text(&names, section.name);
    }
    vec_push(&headers,
             (Elf64_Shdr){0, SHT_STRTAB, .sh_offset = image.count, .sh_size = names.count});
    pack_bytes(&image, names.items, names.count);
    pack_padding(&image, 0, 8);

    Elf64_Ehdr header = file->header;
    header.e_ident[EI_CLASS] = ELFCLASS64;
    header.e_ehsize = sizeof header;
    header.e_shentsize = sizeof(Elf64_Shdr);
    header.e_phoff = header.e_phnum = 0;
    header.e_shoff = image.count;
    header.e_shnum = (uint16_t)headers.count;
    header.e_shstrndx = header.e_shnum - 1;
    pack_bytes(&image, headers.items, headers.count * sizeof *headers.items);
    memcpy(image.items, &header, sizeof header);
    vec_free(&headers);
    vec_free(&names);
    return elf_file_adopt(image.items, image.count);
}

struct dwarf_file dwarf_file_open(const struct elf_file *file)
{
    struct elf_file *inflated = is_worth_copying(file) ? copy_inflated(file) : NULL;
    return (struct dwarf_file){dwarf_begin_elf((inflated ?: file)->elf, DWARF_C_READ, NULL),
                               inflated};
}

void dwarf_file_close(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_file_close(file->inflated);
    *file = (struct dwarf_file){0};
}
