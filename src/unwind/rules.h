/* The unwind rule for each place in each binary, worked out once and shared by all processes. */
#pragma once

#include "binaries/binary.h"
#include "unwind/roots.h"
#include "unwind/row_set.h"
#include "unwind/stack_end.h"

struct binary_rules {
    struct row_set rows;
    struct map by_place; /* what no row settles */
    struct map return_sites;
    struct map frame_sizes; /* each plus one */
    struct frame_table *exception_frames, *debug_frames;
    struct go_table *go;
    struct root_function greenlet_root;
    bool opened, sought_debug_frames;
    bool sought_python, is_python;
    enum stack_end diagnosis; /* for a missing rule, once one was */
};

struct rule_cache {
    struct binaries *binaries;
    VEC(struct binary_rules) by_binary;
    struct interner kept;
};

static inline struct rule_cache rule_cache_over(struct binaries *binaries)
{
    return (struct rule_cache){.binaries = binaries};
}

/* With `is_in_call`, the offset is one below a return address. Never NULL: for RULE_MISSING,
 * `binary->file` tells whether the binary was found. */
const struct cfi_rule *rule_cache_get(struct rule_cache *cache, struct binary *binary,
                                      uint64_t offset, bool is_in_call, const struct arch *arch);

enum return_site {
    AFTER_NO_CALL = 1,
    AFTER_CALL,
    AFTER_CALL_WITH_TABLES, /* to a function that has unwind tables, and hands over to no other */
};

/* What ends just before `offset`. */
enum return_site rule_cache_return_site(struct rule_cache *cache, struct binary *binary,
                                        uint64_t offset, const struct arch *arch);
/* The distance from the stack pointer to the CFA at `offset`, as the code shows it; or 0. */
uint32_t rule_cache_frame_size(struct rule_cache *cache, struct binary *binary, uint64_t offset,
                               const struct arch *arch);
/* Whether it is a CPython that can run its functions through generated trampolines. */
bool rule_cache_is_python(struct rule_cache *cache, struct binary *binary);
/* Whether a place whose rule has been sought is in a Go function. */
bool rule_cache_is_go(struct rule_cache *cache, const struct binary *binary, uint64_t offset);
/* How a stack ends at a place without a rule, in a binary that was found. */
enum stack_end rule_cache_diagnose(struct rule_cache *cache, const struct binary *binary);

/* Must come before the binaries are freed. */
void rule_cache_free(struct rule_cache *cache);
