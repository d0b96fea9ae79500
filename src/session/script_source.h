/* The text of `perf script` as samples, whose frames bring their names. */
#pragma once

#include "import/script_input.h"
#include "session/source.h"

/* Takes over the lines. Returns NULL on failure. */
struct sample_source *script_source_open(struct lines lines, struct script_layout layout,
                                         const struct source_options *options, struct error *error);
