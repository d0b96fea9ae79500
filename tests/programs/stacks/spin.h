/* Lets a program spin for a fixed CPU time, without a call that samples could land in. */
#pragma once

#include <signal.h>
#include <sys/time.h>

#define KEPT __attribute__((noinline, used))
#define INLINED static inline __attribute__((always_inline))
/* After a call, keeps it from becoming a jump. */
#define STAY() __asm__ volatile("")

#ifndef SPIN_MS
#define SPIN_MS 80
#endif

static volatile sig_atomic_t time_is_up;

static void end_spin(int number)
{
    time_is_up = 1;
}

static inline void start_timer(void)
{
    struct itimerval timer = {{0, 0}, {SPIN_MS / 1000, SPIN_MS % 1000 * 1000}};
    time_is_up = 0;
    signal(SIGVTALRM, end_spin);
    setitimer(ITIMER_VIRTUAL, &timer, 0);
}

#define SPIN() while (!time_is_up)
