/* Says when to look at blocked threads: often while waits are being missed, but never so often that
 * looking takes much of a CPU. The intervals vary at random, so that no rhythm of the
 * program's can hide a wait from every look. */
#pragma once

#include "base/error.h"

struct look_timer {
    int fd;       /* readable once it is due; -1 if it is not open */
    uint64_t due; /* on the monotonic clock */
    uint64_t started_at, missed_at;
    uint64_t missed, missed_since;
    uint64_t cpu_time, usual_cost;
    uint64_t turns;
};

#define LOOK_TIMER_CLOSED ((struct look_timer){.fd = -1})

/* It starts out stopped. One thread calls these. */
bool look_timer_open(struct look_timer *timer, struct error *error);
bool look_timer_is_due(const struct look_timer *timer);
void look_timer_begin_turn(struct look_timer *timer);
/* After the looks. `missed` is the length of the waits that have ended unseen since the last ones.
 */
void look_timer_restart(struct look_timer *timer, uint64_t missed);
/* Makes it due again as soon as other work has had a turn. */
void look_timer_hurry(struct look_timer *timer);
/* It is not due again until it is restarted. */
void look_timer_stop(struct look_timer *timer);
void look_timer_close(struct look_timer *timer);
