/* Describes a recording from its `perf script` text: the samples' events, and the comments that
 * --header puts first. */
#pragma once

#include "base/clock.h"
#include "import/script_input.h"
#include "perfdata/wait.h"

/* Each is numbered as its name. A zeroed one is empty. */
struct script_events {
    struct interner names;
    bool has_periods, has_pids;
};

/* Reads all samples once, to fill a zeroed `metadata` and complete the layout. */
bool script_describe(struct metadata *metadata, struct script_events *events,
                     struct script_layout *layout, const struct lines *lines, const char *name,
                     struct error *error);
uint32_t script_event_of(struct script_events *events, const struct script_head *head);

/* The text rounds the made-up time of a sum of waits down. */
static inline bool script_has_time(const struct script_head *head)
{
    return head->fields & HEAD_TIME && head->time < WAIT_SUM_TIME - NS_PER_US;
}
