/* Opens a text as the kind of source that it is: folded stacks, or the output of `perf script`. */
#pragma once

#include "session/source.h"

/* Takes over the text. Returns NULL on failure, and only adds to `error` if the text is something
 * else altogether. */
struct sample_source *text_source_open(byte_vec text, const struct source_options *options,
                                       struct error *error);
