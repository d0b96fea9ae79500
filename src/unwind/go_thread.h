/* What Go's runtime knew of a thread at a sample. */
#pragma once

#include "base/common.h"

struct go_thread {
    uint64_t stack_start, stack_end; /* of its goroutine; 0 if it has none */
    uint64_t pc, sp, link;           /* of the goroutine, when it last left its stack */
    uint64_t system_sp;              /* where the next call on the system stack starts */
};
