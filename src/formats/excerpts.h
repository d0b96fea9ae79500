/* The source lines that the page quotes: those that were sampled, and a few around each.
 * A zeroed set is empty. */
#pragma once

#include "base/intern.h"
#include "formats/json.h"

struct excerpts {
    struct interner paths;
    struct map wanted; /* by file and line */
};

/* Returns the file's number. */
uint32_t excerpts_want(struct excerpts *excerpts, const char *path, uint32_t line);
/* Writes the files as the array "files". The text of one that changed after `recorded` is left out.
 */
void put_excerpts(struct json *json, const struct excerpts *excerpts, bool with_text,
                  int64_t recorded);
void excerpts_free(struct excerpts *excerpts);
