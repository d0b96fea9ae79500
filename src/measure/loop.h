/* The one event loop of a started measurement. It sleeps until something happens: a signal, the
 * end of the command or of the target, a control command, a time of -D, or the caller's business.
 */
#pragma once

#include "measure/measurement.h"

enum loop_verdict { LOOP_GO_ON, LOOP_STOP, LOOP_FAILED /* and the error is set */ };

typedef enum loop_verdict loop_hook(void *context, struct error *error);

/* Any hook may be NULL. Those that a control command causes run before its acknowledgement. */
struct loop_options {
    void *context;

    /* Runs when any of these is readable. One that hangs up is watched no longer. */
    const int *fds;
    size_t fd_count;
    loop_hook *on_readable;

    /* Runs at each multiple of `tick_ns` after the start. Ticks that were missed are left out. */
    uint64_t tick_ns;
    loop_hook *on_tick;

    /* While it says that other threads get many signals, the loop looks for its own only when it
     * wakes anyway. Any signal to any thread wakes whoever waits on a signalfd. It takes ticks. */
    bool (*has_busy_signals)(void *context);

    /* Runs once the monotonic clock has reached `*alarm`, which is 0 for never. */
    const uint64_t *alarm;
    loop_hook *on_alarm;

    loop_hook *on_switch;        /* events have been enabled or disabled */
    loop_hook *on_snapshot;      /* without it, `snapshot` is refused */
    loop_hook *on_snapshot_mark; /* the program has called uncork_snapshot(), and waits */
    /* The events are off for good. Runs for every ending but a failure. */
    loop_hook *on_end;

    uint64_t time_limit_ns; /* 0 for none */
};

/* Returns with the events off, and the cause in `measurement->ending`. */
bool loop_run(struct measurement *measurement, const struct loop_options *options,
              struct error *error);
