/* Folded text as samples: one for each line, whose frames bring their names. */
#pragma once

#include "session/source.h"

/* Takes over the text. Returns NULL on failure, and leaves `error` alone if the text is something
 * else altogether. */
struct sample_source *folded_source_open(byte_vec text, const struct source_options *options,
                                         struct error *error);
