#include "sources/waits/look_timer.h"

#include "base/clock.h"
#include "base/io.h"
#include "base/map.h"

#include <sys/timerfd.h>

#define SHORTEST_INTERVAL (500 * NS_PER_US)
#define IDLE_INTERVAL (5 * NS_PER_MS)
#define LONGEST_INTERVAL (16 * NS_PER_MS)
/* Looks stay frequent for this long after missed waits have taken one part in so many of the time.
 */
#define ALERT_TIME (100 * NS_PER_MS)
#define NOTABLE_PARTS 100
/* Of waking up and visiting the rings, in a virtual machine. */
#define WAKING_COST (20 * NS_PER_US)
/* The looks may use one part in so many of a CPU. A short recording needs more, to get enough. */
#define CPU_PARTS 50
#define EARLY_CPU_PARTS 16
#define EARLY_TIME (2 * NS_PER_S)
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

void look_timer_begin_turn(struct look_timer *timer)
{
    timer->cpu_time = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void look_timer_restart(struct look_timer *timer, uint64_t missed)
{
    uint64_t now = monotonic_ns();
    uint64_t cost =
        timer->due ? WAKING_COST + clock_ns(CLOCK_THREAD_CPUTIME_ID) - timer->cpu_time : 0;
    timer->usual_cost = (timer->usual_cost * (TURNS_AVERAGED - 1) + cost) / TURNS_AVERAGED;
    timer->started_at = timer->due ? timer->started_at : now;
    timer->missed = now - timer->missed_since < ALERT_TIME ? timer->missed + missed : missed;
    timer->missed_since = timer->missed == missed ? now : timer->missed_since;
    if (timer->missed * NOTABLE_PARTS > ALERT_TIME || !timer->due)
        timer->missed_at = now;
    uint64_t parts = now - timer->started_at < EARLY_TIME ? EARLY_CPU_PARTS : CPU_PARTS;
    uint64_t wanted = now - timer->missed_at < ALERT_TIME ? SHORTEST_INTERVAL : IDLE_INTERVAL;
    uint64_t interval = MIN(MAX(wanted, timer->usual_cost * parts), LONGEST_INTERVAL);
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
