/* Finds the ELF file that a mapping of some file shows. A loader can map one from inside an
 * archive, or from the end of another ELF file. */
#pragma once

#include "base/build_id.h"

struct mapped_elf {
    bool is_elf;
    uint64_t start; /* in the mapped file */
    struct build_id build_id;
};

struct mapped_elf mapped_elf_find(int fd, uint64_t offset);
