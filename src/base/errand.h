/* Work on a thread of its own, whose result is needed only later. A zeroed one is not running. */
#pragma once

#include "base/common.h"

#include <pthread.h>

struct errand {
    pthread_t thread;
    bool is_running;
    _Atomic bool can_wait; /* it runs, and is not awaited yet */
    _Atomic bool has_stepped_back;
};

/* If no thread can start, the errand is not running and its work is not done. */
void errand_start(struct errand *errand, void *(*work)(void *context), void *context);
/* For the work itself: until it is awaited, it takes only a CPU that is otherwise idle. The way
 * back takes CAP_SYS_NICE. Does nothing once the errand is over, or if it never ran. */
void errand_step_back(struct errand *errand);
/* Returns whether it was running. */
bool errand_await(struct errand *errand);
