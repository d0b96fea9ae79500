#include "record/drain/priority.h"

#include "base/clock.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_TURN (100 * NS_PER_US)
#define LOWEST_NICE (-20)
#define FLAG_RESET_ON_FORK 1

/* The kernel's struct sched_attr, which only the latest C libraries have. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

/* What the thread started with; its size is 0 until it has taken priority. */
static _Thread_local struct scheduling original;

static bool set_scheduling(struct scheduling scheduling)
{
    return syscall(SYS_sched_setattr, 0, &scheduling, 0) == 0;
}

static rlim_t raise_limit(int resource)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
    return limit.rlim_max;
}

/* A user who has run uncork under nice or chrt has made a choice. */
static bool is_usual(struct scheduling scheduling)
{
    return scheduling.size && scheduling.policy == SCHED_OTHER && scheduling.nice <= 0;
}

static bool lower_nice(struct scheduling scheduling, int nice)
{
    if (!is_usual(scheduling) || nice >= scheduling.nice)
        return false;
    scheduling.nice = nice;
    scheduling.flags |= FLAG_RESET_ON_FORK;
    return set_scheduling(scheduling);
}

/* From Linux 6.12, a thread that asks for short turns gets them sooner. That takes no privileges.
 */
static void take_ordinary_priority(void)
{
    if (syscall(SYS_sched_getattr, 0, &original, sizeof original, 0) < 0 ||
        original.policy != SCHED_OTHER)
        return;
    struct scheduling wanted = original;
    wanted.runtime = SHORTEST_TURN;
    int allowed = -LOWEST_NICE - (int)MIN(raise_limit(RLIMIT_NICE), (rlim_t)(-2 * LOWEST_NICE));
    if (!lower_nice(wanted, LOWEST_NICE) && !lower_nice(wanted, allowed))
        set_scheduling(wanted);
}

static bool set_realtime(pthread_t thread, int priority)
{
    raise_limit(RLIMIT_RTPRIO);
    errno = pthread_setschedparam(thread, SCHED_FIFO | SCHED_RESET_ON_FORK,
                                  &(struct sched_param){.sched_priority = priority});
    return !errno;
}

bool take_priority(int priority, struct error *error)
{
    take_ordinary_priority();
    if (!priority || set_realtime(pthread_self(), priority))
        return true;
    error_set_errno(error, "cannot run under SCHED_FIFO at priority %d", priority);
    error_append(error,
                 "\nReal-time priority takes root, CAP_SYS_NICE or 'ulimit -r'; or leave out -r.");
    return false;
}

bool take_realtime_priority(pthread_t thread)
{
    return is_usual(original) && set_realtime(thread, 1);
}

void give_back_priority(void)
{
    /* Only root may clear the flag. */
    struct scheduling flagged = original;
    flagged.flags |= FLAG_RESET_ON_FORK;
    if (original.size && !set_scheduling(original))
        set_scheduling(flagged);
}
