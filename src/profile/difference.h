/* Two profiles side by side. They are matched by the names of functions alone, so the binaries may
 * have been rebuilt or renamed in between. A zeroed difference is empty. */
#pragma once

#include "profile/profile.h"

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
    bool is_time;
    uint64_t samples;
    struct amount whole;
};

struct function_amounts {
    struct amount self[SIDE_COUNT], total[SIDE_COUNT];
};

struct stack_amounts {
    struct amount self[SIDE_COUNT];
};

struct difference {
    struct difference_side sides[SIDE_COUNT];
    struct interner names;
    VEC(struct function_amounts) functions; /* by name */
    struct stack_table stacks;              /* of names, without threads */
    VEC(struct stack_amounts) by_stack;
    struct arena arena;
};

/* Reads the session to its end; the old side first. Fails if it has no samples. */
bool difference_read(struct difference *difference, enum side side, struct session *session,
                     struct error *error);
bool difference_is_of_one_event(const struct difference *difference);
void difference_free(struct difference *difference);
