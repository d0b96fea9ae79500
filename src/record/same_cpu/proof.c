/* When a reader preempts a thread, the switch follows the sample by what the kernel needs to copy
 * the stack, some 20 µs. When it does not, the thread runs on. That is usually for a millisecond,
 * but its next system call may end its turn sooner, so the delay must be close to the usual one. */
#include "record/same_cpu/proof.h"

#include "base/clock.h"

#define LONGEST_DELAY (60 * NS_PER_US)
#define TOLERATED_PERCENT 160
#define MEDIAN_STEPS 32

/* The median is followed in small steps toward each delay. */
static bool is_usual(atomic_uint_least64_t *median, uint64_t delay)
{
    uint64_t before = *median ?: LONGEST_DELAY * 100 / TOLERATED_PERCENT;
    uint64_t step = before / MEDIAN_STEPS;
    *median = delay > before ? before + step : before - step;
    return delay * 100 <= before * TOLERATED_PERCENT;
}

bool proves_read(struct proof *proof, const struct switch_log *switches,
                 const struct sample *sample)
{
    if (!switch_log_is_open(switches))
        return false;
    struct last_switch last = switch_log_last(switches);
    uint64_t delay = last.time - sample->time;
    if (!last.is_out || delay > LONGEST_DELAY)
        return false;
    /* In the kernel, it may first finish what it is doing, or go to sleep. */
    if (record_cpu_mode(sample->misc) == PERF_RECORD_MISC_KERNEL)
        return true;
    size_t size_class = (uint16_t)sample->stack.size / (64 * KIB / COPY_SIZE_CLASSES);
    return last.was_preempted && is_usual(&proof->median_delays[size_class], delay);
}
