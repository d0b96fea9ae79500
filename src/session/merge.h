/* Makes several sources look like one, by reading one after the other. Frames are passed on with
 * their names already found, so binaries of one name are one binary, whatever their builds. */
#pragma once

#include "session/source.h"

typedef VEC(struct sample_source *) source_vec;

/* Takes over the sources, even on failure, when it returns NULL. */
struct sample_source *merge_open(const source_vec *parts, const struct source_options *options,
                                 struct error *error);
