/* Chooses the events that watch functions: uprobes if this user may define them, and otherwise as
 * many hardware breakpoints as there are. */
#pragma once

#include "probes/function.h"
#include "probes/hits.h"
#include "probes/uprobes.h"

struct probe {
    struct perf_event_attr attr; /* only what says which event it is */
    enum hit_kind kind;
    const char *name;
    uint8_t popped;  /* bytes that have left the stack since the entry */
    bool is_on_push; /* which the kernel emulates, so that a uprobe costs less */
};

struct probe_plan {
    VEC(struct probe) probes;
    struct uprobes uprobes;
    bool uses_uprobes;
};

/* Notes each function whose calls can only be counted. Free the plan even after a failure. */
bool probe_plan_make(struct probe_plan *plan, const struct function_search *functions,
                     const struct notes *notes, struct error *error);
void probe_plan_free(struct probe_plan *plan);
