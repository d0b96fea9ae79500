#include "workload/inheritance.h"

#include <stddef.h>

void inheritance_save(struct inheritance *saved)
{
    sigprocmask(SIG_SETMASK, NULL, &saved->blocked);
    sigemptyset(&saved->ignored);
    for (int number = 1; number < SIGRTMIN; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            sigaddset(&saved->ignored, number);
    }
    getrlimit(RLIMIT_NOFILE, &saved->open_files);
    getrlimit(RLIMIT_MEMLOCK, &saved->locked_memory);
    saved->scheduler = sched_getscheduler(0);
    sched_getparam(0, &saved->priority);
}

void inheritance_restore(const struct inheritance *saved)
{
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, sigismember(&saved->ignored, number) ? SIG_IGN : SIG_DFL);
    setrlimit(RLIMIT_NOFILE, &saved->open_files);
    setrlimit(RLIMIT_MEMLOCK, &saved->locked_memory);
    if (sched_getscheduler(0) != saved->scheduler)
        sched_setscheduler(0, saved->scheduler, &saved->priority);
    sigprocmask(SIG_SETMASK, &saved->blocked, NULL);
}
