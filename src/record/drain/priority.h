/* Gets the recorder's threads onto a CPU soon after they wake, before the rings fill. No thread or
 * process that they start inherits any of it. */
#pragma once

#include "base/error.h"

#include <pthread.h>

/* For the calling thread. `priority` is one of SCHED_FIFO's. With 0 it stays an ordinary thread,
 * with the lowest nice value that this user may take, and cannot fail. */
bool take_priority(int priority, struct error *error);
/* Puts a thread that has taken its priority under SCHED_FIFO, if this user may. Such a thread
 * preempts the program even beside an idle CPU, so this is for when there is none. */
bool take_realtime_priority(pthread_t thread);
/* Undoes both for the calling thread. */
void give_back_priority(void);
