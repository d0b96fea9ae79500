/* Tells the program's own functions from those of the system, its language and its dependencies,
 * by where their binaries and sources lie and by their namespaces. */
#pragma once

#include "profile/history.h"

/* Verdicts by function, which the caller frees. */
struct ownership {
    /* If no function passes, as when the program is an interpreter or a thin front for its
     * libraries, all do but those of the C library and the language's own. */
    bool *is_own;
    bool *is_libc;
};

struct ownership find_ownership(const struct history *history);
void ownership_free(struct ownership *ownership);
