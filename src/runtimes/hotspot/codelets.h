/* The interpreter is generated in pieces, which HotSpot calls codelets. In most, the frame of the
 * running method is whole. These are the others. */
#pragma once

#include "runtimes/hotspot/blobs.h"

struct codelet {
    uint64_t start, end;
    bool is_entry;       /* it starts a method; if not, a call returns to it */
    uint64_t frame_code; /* where an entry starts to build its frame; `end` if it has none */
};

struct codelets {
    bool are_read;
    VEC(struct codelet) all;
};

/* Returns NULL for any other place in the interpreter. */
const struct codelet *codelets_find(struct codelets *codelets, const struct jvm *jvm,
                                    const struct blob *interpreter, uint64_t pc);
