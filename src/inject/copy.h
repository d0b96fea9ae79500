/* Copies a recording's records as they are stored, with what `inject` adds. */
#pragma once

#include "inject/jit_maps.h"
#include "perfdata/writer.h"

struct additions {
    VEC(byte_vec) name_tables; /* for EXTENSION_NAMES */
    struct jit_maps *jit;      /* or NULL */
};

/* `metadata` describes the copy, and is the result of describe_copy(). */
bool copy_recording(const struct reader_options *input, struct metadata *metadata,
                    const struct additions *additions, const struct writer_options *output,
                    struct error *error);
/* Fills one that says only whether it `is_pipe`, from that of a recording which has been read to
 * its end. */
bool describe_copy(struct metadata *copy, const struct metadata *original, const char *name,
                   struct error *error);
