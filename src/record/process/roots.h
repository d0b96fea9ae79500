/* The root folders of containers, each held open once for all that use it. A zeroed set is empty.
 */
#pragma once

#include "base/vec.h"

#include <sys/types.h>

struct roots {
    VEC(struct root) all;
};

/* Returns a descriptor for the process's root folder, which stays open until roots_drop(); or -1 if
 * the process is gone, or sees what uncork sees. */
int roots_hold(struct roots *roots, pid_t pid);
void roots_drop(struct roots *roots, int folder);
void roots_free(struct roots *roots);

/* Whether a new descriptor may be held for long. Takes all that the limit allows, but leaves some
 * for other work. */
bool can_afford_descriptor(int fd);
