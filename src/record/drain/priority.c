#include "record/drain/priority.h"

#include "base/clock.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_TURN (100 * NS_PER_US)

/* From Linux 6.12, a thread that asks for short turns gets them sooner. It takes no privileges. */
static void ask_for_short_turns(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attr = {0};
    if (syscall(SYS_sched_getattr, 0, &attr, sizeof attr, 0) == 0 && attr.policy == SCHED_OTHER) {
        attr.runtime = SHORTEST_TURN;
        syscall(SYS_sched_setattr, 0, &attr, 0);
    }
}

bool take_priority(int priority, struct error *error)
{
    ask_for_short_turns();
    if (!priority || sched_setscheduler(0, SCHED_FIFO | SCHED_RESET_ON_FORK,
                                        &(struct sched_param){priority}) == 0)
        return true;
    error_set_errno(error, "cannot run under SCHED_FIFO at priority %d", priority);
    error_append(error,
                 "\nReal-time priority takes root, CAP_SYS_NICE or 'ulimit -r'; or leave out -r.");
    return false;
}
