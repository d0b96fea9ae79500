/* One ELF file: its identity, its segments and its sections. Not for use by two threads at once. */
#pragma once

#include "arch/arch.h"
#include "base/build_id.h"
#include "base/vec.h"

#include <gelf.h>

struct elf_segment {
    uint64_t offset, size, address;
    bool is_writable, is_executable;
};

struct elf_file {
    Elf *elf;
    GElf_Ehdr header;
    struct build_id build_id;
    VEC(struct elf_segment) segments;
    uint64_t frame_index_address; /* of .eh_frame_hdr, or 0 */
    void *image;                  /* the memory that it was opened from, if any */
    size_t mapped_size;           /* if that is mapped, and not from malloc */
};

/* These return NULL for what is not ELF. The descriptor may be closed afterwards. */
struct elf_file *elf_file_open(int fd);
/* One that lies inside another file, from the start of a page. */
struct elf_file *elf_file_open_at(int fd, uint64_t offset);
/* Mostly reads one page, so it is quick. Only the segments are sure to be there. */
struct elf_file *elf_file_open_head(int fd, uint64_t offset);
/* Takes over `image`, which is from malloc. */
struct elf_file *elf_file_adopt(void *image, size_t size);
void elf_file_close(struct elf_file *file);

static inline bool elf_file_is_swapped(const struct elf_file *file)
{
    bool is_little = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__;
    return file->header.e_ident[EI_DATA] != (is_little ? ELFDATA2LSB : ELFDATA2MSB);
}

/* Turns an offset in the file into the address that the linker gave it. */
bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address);
/* The content from an address to the end of its segment; empty if there is none. */
struct bytes elf_file_bytes(const struct elf_file *file, uint64_t address);
/* Whether a call ends at `address`. Its target is 0 unless it is a direct one. */
bool elf_file_call_before(const struct elf_file *file, const struct arch *arch, uint64_t address,
                          uint64_t *target);

struct section {
    Elf_Scn *handle; /* NULL if there is none */
    GElf_Shdr header;
    const char *name;
};

/* Steps through the sections that have content, from a zeroed one. */
bool elf_file_next_section(const struct elf_file *file, struct section *section);
struct section elf_file_section(const struct elf_file *file, const char *name);
/* As stored, so perhaps compressed. */
struct bytes section_bytes(const struct section *section);
