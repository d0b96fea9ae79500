/* The kernel's record of one thread's context switches, on whichever CPU. Its newest entry tells
 * whether the thread has run since a sample. A zeroed one is closed. */
#pragma once

#include "ring/ring.h"

#include <sys/types.h>

struct switch_log {
    struct ring ring;
};

struct last_switch {
    uint64_t time;
    bool is_out;        /* false too if there has been none */
    bool was_preempted; /* it left the CPU while it could still run */
};

/* Holds no descriptor, but two pages of locked memory. On failure the cause is in errno. */
bool switch_log_open(struct switch_log *log, pid_t tid, int clock);
/* Is ordered after all earlier reads of memory. */
struct last_switch switch_log_last(const struct switch_log *log);
void switch_log_close(struct switch_log *log);

static inline bool switch_log_is_open(const struct switch_log *log)
{
    return log->ring.control;
}
