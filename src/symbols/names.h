/* What is known about one instruction. */
#pragma once

#include "elf/source_frame.h"

struct names {
    uint64_t distance; /* from the start of its function */
    uint32_t count;    /* at least 1 */
    /* Inlined calls, innermost first, then the function that holds the code. Only that last one
     * may lack a name. */
    const struct source_frame *frames;
};

static inline const struct source_frame *names_outer(const struct names *names)
{
    return &names->frames[names->count - 1];
}
