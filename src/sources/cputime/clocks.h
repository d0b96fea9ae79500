/* Reads the CPU clocks of all tasks into the ledger. With thousands of threads that takes longer
 * than a ring lasts, so a sweep is done in steps. A zeroed one is ready. */
#pragma once

#include "sources/cputime/ledger.h"

struct sweep {
    bool is_under_way;
    pid_vec unread;
    uint64_t cost, due_at; /* on the monotonic clock */
};

void sweep_begin(struct sweep *sweep, struct ledger *ledger, uint64_t now);
/* Returns whether that was the last step. */
bool sweep_step(struct sweep *sweep, struct ledger *ledger, uint64_t now);
void sweep_free(struct sweep *sweep);
