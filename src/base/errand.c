#include "base/errand.h"

#include <sched.h>

void errand_start(struct errand *errand, void *(*work)(void *context), void *context)
{
    errand->can_wait = true;
    errand->has_stepped_back = false;
    errand->is_running = pthread_create(&errand->thread, NULL, work, context) == 0;
    errand->can_wait = errand->is_running;
}

/* Niceness would not do: a waking thread looks for a CPU that is idle, or runs just SCHED_IDLE. */
void errand_step_back(struct errand *errand)
{
    if (!errand->can_wait || sched_getscheduler(0) != SCHED_OTHER)
        return;
    errand->has_stepped_back = true;
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    if (!errand->can_wait) /* it was awaited meanwhile */
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
}

bool errand_await(struct errand *errand)
{
    if (!errand->is_running)
        return false;
    errand->can_wait = false;
    if (errand->has_stepped_back)
        pthread_setschedparam(errand->thread, SCHED_OTHER, &(struct sched_param){0});
    pthread_join(errand->thread, NULL);
    errand->is_running = false;
    return true;
}
