/* A profile's stacks as functions, under the names that folded stacks give them. */
#pragma once

#include "profile/sites.h"

enum function_kind {
    FUNCTION_USER,
    FUNCTION_INLINED,
    FUNCTION_KERNEL,
    FUNCTION_UNKNOWN, /* all of a binary that has no name, or the callers that were cut off */
    FUNCTION_WAITING,
    FUNCTION_INTERPRETED,
    FUNCTION_KIND_COUNT
};

struct function {
    const char *name;
    const char *lone_name; /* where neither binary nor file is shown: a script's has its file */
    const char *binary;    /* or "" */
    const char *file;      /* of the first line that was met; or NULL */
    enum function_kind kind;
};

struct functions {
    VEC(struct function) all;
    struct site_stacks stacks;
    struct interner numbers, labels;
};

void functions_build(struct functions *functions, const struct profile *profile);
/* Adds the function if it is new. */
uint32_t functions_number(struct functions *functions, const struct site *site);
/* A frame's function at a level of its names, where 0 is the innermost. */
uint32_t functions_at(const struct functions *functions, uint32_t frame, uint32_t level);
/* Replaces `list` with a stack's functions, outermost first. */
void functions_list(const struct functions *functions, uint32_t stack, u32_vec *list);
void functions_free(struct functions *functions);

const char *function_kind_name(enum function_kind kind);
