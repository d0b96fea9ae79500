/* The names that a view shows for its functions. Each is short, as perf's is, unless another
 * function in the set has the same. Two names are equal exactly if their functions are one, even
 * in different builds. A zeroed set is empty. */
#pragma once

#include "base/intern.h"
#include "binaries/binary.h"
#include "elf/source_frame.h"

struct display_names {
    enum {
        ONE_INPUT,
        MERGED_INPUTS,   /* names that differ only as symbols/stem.h says may be of one function */
        COMPARED_INPUTS, /* and the clones of a function always count for it */
    } inputs;
    bool everyday_names; /* parameters are respelt as the names were */

    VEC(struct display_entry) entries;
    struct index entry_numbers;
    VEC(struct display_group) groups; /* of the entries with one stem */
    struct index group_numbers;
    u32_vec changed_groups;
    struct interner texts;
    struct arena arena;
};

/* What the set knows a function by. All must outlive the set, and come from one name cache. */
struct function_key {
    const char *name;
    const struct definition *definition; /* or NULL */
    const char *binary;                  /* its short name */
    uint64_t input;                      /* counts up in the order of reading */
    uint64_t is_interpreted;             /* so its unique name always has its file */
};

struct display_name {
    const char *in_binary; /* for a view that also shows the binary */
    const char *unique;
};

/* `binary` may be NULL. */
struct function_key function_key(const struct source_frame *frame, const struct binary *binary);
/* Returns the function's number, for which a name can be had after settling. */
uint32_t display_names_add(struct display_names *names, struct function_key key);
/* Names what was added since the last time, which may lengthen earlier names. */
void display_names_settle(struct display_names *names);
/* Its texts last as long as the set. */
struct display_name display_name(const struct display_names *names, uint32_t number);
void display_names_free(struct display_names *names);
