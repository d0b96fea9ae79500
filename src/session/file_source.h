/* The samples of a recording in a file, a folder or a pipe. */
#pragma once

#include "session/source.h"

/* Takes over the reader. Returns NULL on failure. */
struct sample_source *file_source_open(struct reader *reader, const struct source_options *options,
                                       struct error *error);
