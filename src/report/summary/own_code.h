/* Tells the program's own functions from those of the system, its language and its dependencies,
 * by where their binaries and sources lie and by their namespaces. */
#pragma once

#include "profile/history.h"

/* Returns a verdict for each function, to free. If no function passes, as when the program is an
 * interpreter or a thin front for its libraries, all but the C library's do. */
bool *find_own_code(const struct history *history);
