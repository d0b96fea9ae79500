/* Two profiles side by side. Their functions are matched as symbols/identity.h does, so the
 * binaries may have been rebuilt or renamed in between. A zeroed difference is empty. */
#pragma once

#include "profile/functions.h"
#include "symbols/name_cache.h"

enum side { SIDE_OLD, SIDE_NEW, SIDE_COUNT };

/* A sum of samples, in seconds if they tell time. */
struct amount {
    double sum;
    double squares; /* of each sample; this estimates the variance of the sum */
};

struct difference_side {
    const char *name, *event;
    uint32_t event_type;
    uint64_t event_config;
    enum unit unit;
    bool is_time, is_heap;
    double typical; /* what a sample adds */
    uint64_t samples;
    struct tally_text quality; /* empty unless it is one recording */
    struct amount whole;
};

struct function_amounts {
    struct amount self[SIDE_COUNT], total[SIDE_COUNT];
};

struct stack_amounts {
    struct amount self[SIDE_COUNT];
};

/* A function as the last side has it, unless it is only inlined there. */
struct compared_function {
    const char *binary; /* or "" */
    enum function_kind kind;
};

/* Some samples of one side. */
struct compared_bucket {
    uint32_t stack;
    uint32_t leaf; /* the function whose self it adds to */
    enum side side;
    float variance; /* of its amount */
    struct weight weight;
};

typedef VEC(struct compared_function) compared_function_vec;
typedef VEC(struct function_amounts) function_amounts_vec;
typedef VEC(struct stack_amounts) stack_amounts_vec;

struct difference {
    struct difference_side sides[SIDE_COUNT];
    /* Until both sides have been read, the rest is numbered by these, and not by name. */
    struct display_names unmatched;
    struct name_cache copies; /* which outlive a side's session */

    struct interner names;
    function_amounts_vec functions; /* by name */
    struct stack_table stacks;      /* of names, without threads */
    stack_amounts_vec by_stack;
    compared_function_vec about; /* by name */
    VEC(struct compared_bucket) buckets;
    struct arena arena;
};

/* Reads the session to its end; the old side first. Fails if it has no samples. */
bool difference_read(struct difference *difference, enum side side, struct session *session,
                     struct error *error);
bool difference_is_of_one_event(const struct difference *difference);
/* Whether amounts can be compared, and not only shares. */
bool difference_is_of_one_unit(const struct difference *difference);
void difference_free(struct difference *difference);
