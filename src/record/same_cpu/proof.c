/* When a reader preempts a thread, the switch follows the sample by what the kernel needs to copy
 * the stack and set its timers: 20 µs, or 50 on a slow hypervisor. When it does not, the thread
 * runs on. That is usually for a millisecond, but its next system call may end its turn sooner, so
 * the delay must be close to the usual one. */
#include "record/same_cpu/proof.h"

#include "base/clock.h"
#include "host/namespaces.h"
#include "host/threads.h"

#include <sched.h>
#include <sys/resource.h>

#define FIRST_TOLERATED_DELAY (60 * NS_PER_US)
#define LONGEST_DELAY (150 * NS_PER_US)
#define TOLERATED_PERCENT 160
#define MEDIAN_STEPS 32
/* From a switch until the reader looks at the clock. */
#define WAKING_TIME (5 * NS_PER_US)

/* The median is followed in small steps toward each delay. */
static bool is_usual(atomic_uint_least64_t *median, uint64_t delay)
{
    uint64_t before = *median ?: FIRST_TOLERATED_DELAY * 100 / TOLERATED_PERCENT;
    uint64_t step = before / MEDIAN_STEPS;
    *median = delay > before ? before + step : before - step;
    return delay * 100 <= before * TOLERATED_PERCENT;
}

static long count_own_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
}

struct proof_start proof_begin(const struct proof *proof, const struct switch_log *switches)
{
    if (switch_log_is_open(switches))
        return (struct proof_start){0};
    long own_switches = count_own_switches();
    return (struct proof_start){.time = record_clock_ns(proof->clock),
                                .own_switches = own_switches};
}

/* A thread has not run if it is still on a CPU that the reader has had to itself. */
static struct last_switch infer_last_switch(struct proof_start start, const struct sample *sample)
{
    struct thread_place place;
    bool has_stayed = thread_read_place(&(struct host){0}, sample->tid, &place) &&
                      place.cpu == sched_getcpu() && count_own_switches() == start.own_switches;
    return (struct last_switch){.time = MAX(start.time - WAKING_TIME, sample->time),
                                .is_out = has_stayed,
                                .was_preempted = has_stayed && place.is_runnable};
}

/* Otherwise a switch soon after a sample is chance, and the thread has run until then. */
static bool preempts_on_waking(void)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    return policy != SCHED_BATCH && policy != SCHED_IDLE;
}

bool proves_read(struct proof *proof, struct proof_start start, const struct switch_log *switches,
                 const struct sample *sample)
{
    struct last_switch last =
        start.time ? infer_last_switch(start, sample) : switch_log_last(switches);
    uint64_t delay = last.time - sample->time;
    if (!last.is_out || delay > LONGEST_DELAY)
        return false;
    size_t size_class = (uint16_t)sample->stack.size / (64 * KIB / COPY_SIZE_CLASSES);
    atomic_uint_least64_t *median = &proof->median_delays[size_class];
    /* In the kernel, it may first finish what it is doing, or go to sleep. */
    if (record_cpu_mode(sample->misc) == PERF_RECORD_MISC_KERNEL)
        return delay <= MAX(FIRST_TOLERATED_DELAY, *median * TOLERATED_PERCENT / 100);
    return last.was_preempted && preempts_on_waking() && is_usual(median, delay);
}
