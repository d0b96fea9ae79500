/* Folded text as samples: one for each line, whose frames bring their names. */
#pragma once

#include "import/folded_input.h"
#include "session/source.h"

/* Takes over the lines, and the input that has found them sound. Returns NULL on failure. */
struct sample_source *folded_source_open(struct lines lines, struct folded_input input,
                                         const struct source_options *options, struct error *error);
/* Counts are whole, so those with fractions are multiplied. Call this before reading sources whose
 * counts will be added or compared, so that they all get one factor. */
void folded_share_scale(struct sample_source *const *sources, size_t count);
