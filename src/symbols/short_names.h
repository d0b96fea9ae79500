/* The names of one list, made to fit a column. Names that differ still do: each keeps the words
 * that tell it from the others. A zeroed set is empty. */
#pragma once

#include "base/intern.h"

struct short_names {
    struct interner names;
    VEC(text_vec) by_width; /* then by name; filled when a width is first asked for */
    struct arena arena;
    int widest;
};

void short_names_add(struct short_names *set, const char *name);
/* Adds the name if it is new. The text is not escaped. It lasts as long as the set, or is `name`.
 */
const char *short_name(struct short_names *set, const char *name, int width);
/* For a view with many different widths: gives up a few columns, so that few are worked out. */
const char *short_name_within(struct short_names *set, const char *name, int width);
void short_names_free(struct short_names *set);
