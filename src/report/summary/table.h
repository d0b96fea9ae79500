/* A table of figures followed by names, which are shortened until it fits. A zeroed one is empty.
 */
#pragma once

#include "base/arena.h"
#include "base/output.h"

#define NAME_COLUMNS 2

struct table_row {
    const char *figures; /* equally wide in all rows */
    const char *names[NAME_COLUMNS];
};

struct summary_table {
    VEC(struct table_row) rows; /* the first is the heading */
    struct arena arena;         /* for the texts of rows */
};

/* The first name matters most, and the second may be "". Neither is copied. */
void summary_table_add(struct summary_table *table, const char *figures, const char *first,
                       const char *second);
/* Prints an empty line and the table, unless that has only its heading, and frees it. */
void summary_table_finish(struct summary_table *table, struct output *out, int width);
