/* The samples of a recording in a file, a folder or a pipe. */
#pragma once

#include "session/source.h"

/* Takes over the reader. Returns NULL on failure. */
struct sample_source *file_source_open(struct reader *reader, const struct source_options *options,
                                       struct error *error);
/* The warnings that source_check() starts with: those of the recorder, and what is missing. */
void file_source_note_quality(const struct sample_source *source, const struct notes *notes);
