/* Decides which of several functions of one name are really one. Within a build, that follows from
 * their definitions. Between builds, lines, addresses and folders move, so they are matched. */
#pragma once

#include "elf/source_frame.h"

/* One way in which a function turned up. Any text but the first four may be NULL. */
struct namesake {
    const char *name;
    const char *plain, *stem; /* see symbols/stem.h */
    const char *binary;       /* its short name */
    const char *signature, *signature_stem;
    const char *fingerprint; /* the same in two builds only for the same function */
    struct definition definition;
    uint64_t input; /* only between inputs can a binary have been renamed */

    struct namesake
        *same; /* another of the same function, or NULL for the one that stands for it */
};

typedef VEC(struct namesake *) namesake_vec;

/* Sets their `same`, and changes their order. */
void namesakes_join(namesake_vec *all);
struct namesake *namesake_function(struct namesake *namesake);
/* By file, line and address. */
int compare_namesakes(const struct namesake *a, const struct namesake *b);

/* The last `depth` parts of a path; "" for NULL. */
const char *path_tail(const char *path, unsigned depth);
