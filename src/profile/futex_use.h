/* Tells what a futex is used as. The kernel's calls look the same for all, so only the stack does.
 */
#pragma once

#include "perfdata/wait.h"
#include "profile/functions.h"

struct futex_use {
    const char *name;
    enum wait_reason acts_as; /* for telling whether a thread is idle there */
};

/* Is asked about each function of a wait's stack, from the innermost outward, and gets its last
 * answer as `inner`. `calls_libc` says that only the C library and the kernel lie below. */
const struct futex_use *futex_use_by(const struct function *function, const struct futex_use *inner,
                                     bool calls_libc);
