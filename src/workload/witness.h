/* Tells a signal that was sent to the whole process group, and so to a workload too, from one that
 * was sent to uncork alone. The signal itself does not say. So an idle child blocks it, and its
 * pending signals show. There is one for the whole process, which lasts until that exits. */
#pragma once

#include <stdbool.h>

/* Does nothing the second time. If it cannot start, it sees nothing. */
void witness_start(void);
bool witness_has_seen(int signal);
