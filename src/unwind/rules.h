/* The unwind rule for each place in each binary, worked out once and shared by all processes.
 * Set `binaries` in a zeroed cache to start. */
#pragma once

#include "binaries/binary.h"
#include "elf/cfi.h"

struct binary_rules {
    struct map by_offset;
    Dwarf_CFI *exception_frames;
    struct dwarf_file debug_frames;
    bool opened, sought_debug_frames;
};

struct rule_cache {
    struct binaries *binaries;
    VEC(struct binary_rules) by_binary;
    struct arena arena;
};

/* Returns NULL if there is none; `binary->file` then tells whether the binary was found. */
const struct cfi_rule *rule_cache_get(struct rule_cache *cache, struct binary *binary,
                                      uint64_t offset, const struct arch *arch);
/* Must come before the binaries are freed. */
void rule_cache_free(struct rule_cache *cache);
