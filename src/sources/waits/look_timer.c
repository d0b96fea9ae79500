#include "sources/waits/look_timer.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/map.h"

#include <sys/timerfd.h>

#define SHORTEST_INTERVAL (500 * NS_PER_US)
#define IDLE_INTERVAL (2 * NS_PER_MS)
#define LONGEST_INTERVAL (16 * NS_PER_MS)
/* How long a missed wait keeps the looks frequent. */
#define ALERT_TIME (100 * NS_PER_MS)
/* The thread may use one part in so many of a CPU. */
#define CPU_PARTS 16
/* The cost is averaged, or the next look would depend on what the last one found. */
#define TURNS_AVERAGED 16

/* Unlike the timeout of a poll, this timer has no slack. With slack, the kernel would fire it
 * together with the program's own, just as a wait ends. */
static void set(struct look_timer *timer, uint64_t due)
{
    timer->due = due;
    timerfd_settime(timer->fd, TFD_TIMER_ABSTIME,
                    &(struct itimerspec){.it_value = timespec_from_ns(due)}, NULL);
}

bool look_timer_open(struct look_timer *timer, struct error *error)
{
    *timer = (struct look_timer){.fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC)};
    return timer->fd >= 0 || fail_errno(error, "cannot make a timer");
}

bool look_timer_is_due(const struct look_timer *timer)
{
    return timer->due && monotonic_ns() >= timer->due;
}

void look_timer_restart(struct look_timer *timer, bool has_missed)
{
    uint64_t now = monotonic_ns();
    uint64_t cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint64_t cost = timer->due ? cpu_time - timer->cpu_time : 0;
    timer->usual_cost = (timer->usual_cost * (TURNS_AVERAGED - 1) + cost) / TURNS_AVERAGED;
    timer->cpu_time = cpu_time;
    if (has_missed || !timer->due)
        timer->missed_at = now;
    uint64_t wanted = now - timer->missed_at < ALERT_TIME ? SHORTEST_INTERVAL : IDLE_INTERVAL;
    uint64_t interval = MIN(MAX(wanted, timer->usual_cost * CPU_PARTS), LONGEST_INTERVAL);
    set(timer, now + interval / 2 + hash_u64(hash_u64(++timer->turns)) % interval);
}

void look_timer_hurry(struct look_timer *timer)
{
    set(timer, monotonic_ns());
}

void look_timer_stop(struct look_timer *timer)
{
    set(timer, 0);
}

void look_timer_close(struct look_timer *timer)
{
    close_fd(&timer->fd);
}
