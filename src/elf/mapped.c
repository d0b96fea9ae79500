#include "elf/mapped.h"

#include "elf/file.h"

#include <unistd.h>

/* How far the code of an ELF file inside another may lie from its start. */
#define INNER_SEARCH_LIMIT (64 * MIB)

static bool has_segment_at(const struct elf_file *file, uint64_t offset)
{
    for (size_t i = 0; file && i < file->segments.count; i++)
        if (offset < file->segments.items[i].offset + file->segments.items[i].size)
            return true;
    return false;
}

struct mapped_elf mapped_elf_find(int fd, uint64_t offset)
{
    struct mapped_elf found = {0};
    struct elf_file *head = elf_file_open_head(fd, 0);
    found.is_elf = head;
    for (uint64_t back = 0;
         !has_segment_at(head, offset - found.start) && back < MIN(offset, INNER_SEARCH_LIMIT);
         back += (uint64_t)getpagesize()) {
        struct elf_file *inner = elf_file_open_head(fd, offset - back);
        bool fits = has_segment_at(inner, back);
        elf_file_close(fits ? head : inner);
        if (fits) {
            head = inner;
            found = (struct mapped_elf){.is_elf = true, .start = offset - back};
        }
    }
    if (head && !head->build_id.size) {
        elf_file_close(head);
        head = elf_file_open_at(fd, found.start);
    }
    found.build_id = head ? head->build_id : found.build_id;
    elf_file_close(head);
    return found;
}
