/* How a recording holds the time that threads spent off the CPU: as samples of an event of perf's
 * name for that. A sample is taken as its wait ends, and its period is the wait in nanoseconds. */
#pragma once

#include "base/text.h"
#include "perfdata/metadata.h"

#define WAIT_EVENT_NAME "offcpu-time"
/* In a sample's misc: the thread could have run on. */
#define WAIT_MISC_PREEMPTED PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
/* The same: it waited for its interpreter's global lock. */
#define WAIT_MISC_GIL PERF_RECORD_MISC_SWITCH_OUT
/* perf adds up its waits by stack, and gives each sum a time from here on, to sort them last. */
#define WAIT_SUM_TIME (UINT64_MAX << 32)
/* perf keeps no more frames of a wait. */
#define PERF_WAIT_MAX_STACK 32

static inline bool event_is_wait(const struct recorded_event *event)
{
    return event->attr.type == PERF_TYPE_SOFTWARE &&
           event->attr.config == PERF_COUNT_SW_BPF_OUTPUT &&
           starts_with(event->name, WAIT_EVENT_NAME);
}

/* These two are 0 for a sum of waits, which has no place in time. */
static inline uint64_t wait_end(const struct sample *wait)
{
    return wait->time < WAIT_SUM_TIME ? wait->time : 0;
}

static inline uint64_t wait_begin(const struct sample *wait)
{
    return wait_end(wait) - MIN(wait->period, wait_end(wait));
}

/* Whether its stack was not seen. */
static inline bool wait_is_unattributed(const struct sample *wait)
{
    return !wait->ip && wait->chain.count <= 1; /* perf stores just the context */
}
