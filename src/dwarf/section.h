/* One debug section of an ELF file, which is inflated only if and as far as it is read. */
#pragma once

#include "base/cursor.h"
#include "elf/file.h"

struct debug_section {
    struct bytes bytes; /* its content; or, while it `is_packed`, the compressed stream */
    uint64_t size;      /* of the content */
    bool is_packed, is_zstd, is_swapped;
    void *inflated;
};

/* These take a name such as "info". A section that is missing or damaged is empty. */
bool elf_has_debug_section(const struct elf_file *file, const char *name);
struct debug_section debug_section_open(const struct elf_file *file, const char *name);
/* From `offset` to the end, in the file's byte order. The bytes last until the section is closed.
 */
struct cursor debug_section_at(struct debug_section *section, uint64_t offset);
void debug_section_close(struct debug_section *section);

/* One pass through a section, which keeps nothing. Returns NULL unless it is packed with zlib. */
struct section_pass *section_pass_start(const struct debug_section *section);
/* Each read must start at or after the end of the one before. */
bool section_pass_read(struct section_pass *pass, uint64_t offset, uint8_t *out, size_t size);
void section_pass_end(struct section_pass *pass);
