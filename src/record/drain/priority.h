/* Gets the calling thread onto a CPU soon after it wakes, before the rings fill. */
#pragma once

#include "base/error.h"

/* `priority` is one of SCHED_FIFO's, or 0 to stay an ordinary thread. */
bool take_priority(int priority, struct error *error);
