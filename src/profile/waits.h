/* A history's waits, added up by the function that waited and by what it waited for; those who made
 * others wait; and the deadlocks. It points into the history. */
#pragma once

#include "profile/own_code.h"

struct wait_row {
    const char *function;
    const char *cause;              /* such as "mutex queue_lock" */
    uint64_t total, count, longest; /* the times are in microseconds */
    uint32_t threads;
    bool is_idle; /* its threads wait for work, or for others to finish theirs */
};

struct blame_row {
    const char *function;
    const char *cause; /* that the others waited for */
    uint64_t waiting;  /* in microseconds */
};

struct deadlocked_thread {
    const struct track *track;
    int32_t holder;
    const char *cause;
    uint32_t stack; /* of functions */
};

struct wait_table {
    VEC(struct wait_row) rows;    /* the longest first, but the idle ones last */
    VEC(struct blame_row) blames; /* the longest first */
    VEC(struct deadlocked_thread) deadlocked;
    struct interner texts;
};

void wait_table_build(struct wait_table *table, const struct history *history,
                      const struct ownership *ownership);
void wait_table_free(struct wait_table *table);
