/* The functions that a profile's samples fell into, and where in each. */
#pragma once

#include "profile/profile.h"

struct sampled_offset {
    uint64_t offset;
    const struct names *names; /* if its frame brought them, as merged ones do; or NULL */
    struct weight weight;
    struct weight total; /* of interpreted code: with the calls that it makes */
};

struct sampled_function {
    struct binary *binary;
    const char *name;
    VEC(struct sampled_offset) hits; /* at least one; an offset may recur */
    struct weight weight, total;     /* as those of its hits */
};

typedef VEC(struct sampled_function) sampled_function_vec;

struct function_query {
    uint32_t event;
    const char *name;            /* also finds those that inlined it; NULL for any */
    const struct binary *binary; /* NULL for any */
};

/* Heaviest first. Two functions of one name stay apart. An interpreted function that is asked for
 * by name may have samples only in its calls, if the profile has stacks. */
sampled_function_vec sampled_functions_find(const struct profile *profile,
                                            const struct function_query *query);
void sampled_functions_free(sampled_function_vec *functions);
