/* Writes a sample's callchain, with the interpreted frames that were read at it among the native
 * ones. It belongs to one thread at a time. */
#pragma once

#include "record/interpreters/detection.h"
#include "record/interpreters/interpreters.h"
#include "unwind/unwind.h"

struct chain_writer {
    struct interpreters *interpreters; /* optional */
    struct binaries *binaries;

    VEC(struct detected_binary *) detected; /* by binary */
    struct interpreted_stack interpreted;
    byte_vec roles;
};

struct unwound_sample {
    const struct perf_event_attr *attr;
    struct sample *sample; /* a wait's may gain WAIT_MISC_GIL */
    const struct address_space *space;
    const native_frame_vec *frames;
    enum stack_end end;
};

/* Appends the addresses to `chain`, and returns how the stack then ends. */
enum stack_end chain_writer_write(struct chain_writer *writer, const struct unwound_sample *unwound,
                                  u64_vec *chain);
void chain_writer_free(struct chain_writer *writer);
