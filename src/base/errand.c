#include "base/errand.h"

#include <sched.h>

void errand_start(struct errand *errand, void *(*work)(void *context), void *context)
{
    errand->is_awaited = false;
    errand->is_ordinary = sched_getscheduler(0) == SCHED_OTHER;
    errand->is_running = pthread_create(&errand->thread, NULL, work, context) == 0;
    if (!errand->is_running)
        errand->is_awaited = true;
}

/* Niceness would not do: a waking thread looks for a CPU that is idle, or runs just SCHED_IDLE. */
void errand_step_back(struct errand *errand)
{
    if (!errand->is_ordinary || errand->is_awaited)
        return;
    sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0});
    if (errand->is_awaited)
        sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
}

bool errand_await(struct errand *errand)
{
    if (!errand->is_running)
        return false;
    errand->is_awaited = true;
    if (errand->is_ordinary)
        pthread_setschedparam(errand->thread, SCHED_OTHER, &(struct sched_param){0});
    pthread_join(errand->thread, NULL);
    errand->is_running = false;
    return true;
}
