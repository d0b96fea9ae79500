/* A recording as a series of files. The current one grows under the plain name, and gets its final
 * one at each rotation. */
#pragma once

#include "record/pipeline/sink.h"
#include "record/sinks/segment.h"

struct series {
    struct sink sink;
    struct segments segments;
    uint64_t size_limit; /* for one file; 0 for none */
    struct segment *current;
};

struct series series_of(struct segment_options options, uint64_t size_limit);
