/* An interpreted function has no instructions to show. It is listed as its source, and each line
 * has the samples of its calls as well as its own, since most of a line's work may be in those. */
#pragma once

#include "annotate/line.h"
#include "annotate/sampled.h"
#include "annotate/sources.h"

struct interpreted_listing {
    const struct sampled_function *function;
    struct symbols *symbols;
    struct sources *sources; /* NULL if the text is not to be shown */
    annotation_line_vec *lines, *hot_lines;
    struct arena *arena; /* for their texts */

    const char *file; /* this and the next are found out */
    uint32_t first_line;
};

void list_interpreted(struct interpreted_listing listing);
