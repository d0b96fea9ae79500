/* The text of `perf script` has no maps, so a function's code can only be found by its name. */
#pragma once

#include "annotate/sampled.h"

/* Returns a copy in `arena` whose hits are offsets in the binary, or NULL. The binary must have a
 * function of that name, at the same place within its page and long enough for every hit. */
const struct sampled_function *relocate_function(const struct sampled_function *function,
                                                 struct binaries *binaries, struct symbols *symbols,
                                                 struct arena *arena);
