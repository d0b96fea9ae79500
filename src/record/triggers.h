/* Decides when to rotate: at SIGUSR2, at intervals, after a slow region, or when told. */
#pragma once

#include "record/pipeline/sink.h"
#include "regions/tracker.h"

struct region_limit {
    char name[128];
    uint64_t longest_ns;
};

/* "REGION>50ms" */
bool region_limit_parse(struct region_limit *limit, const char *text, struct error *error);

struct trigger_options {
    bool on_request;            /* by SIGUSR2, the snapshot command or uncork_snapshot() */
    uint64_t interval_ns;       /* or 0 */
    uint64_t first_interval_ns; /* if it differs */
    VEC(struct region_limit) regions;
    /* A rotation then waits for a quiet moment, and for a second to have passed since the last one.
     */
    bool merges_bursts;
};

struct triggers {
    const struct trigger_options *options;
    int clock;
    int signals; /* or -1 */

    struct rotation pending; /* if it has a reason */
    unsigned merged;
    uint64_t due_at, latest_due_at, last_rotation_at, next_interval_at; /* on the monotonic clock */
};

/* Blocks SIGUSR2 if that is a trigger, so it must come before any thread starts. */
bool triggers_open(struct triggers *triggers, const struct trigger_options *options, int clock,
                   struct error *error);
void triggers_fire(struct triggers *triggers, const char *reason);
/* For `struct region_options`. */
void triggers_check_call(void *context, const struct region_call *call);
/* Whether a rotation was made so recently that a trigger now belongs to the same burst. */
bool triggers_just_rotated(const struct triggers *triggers);
/* Gives the next rotation if its time has come, or with `at_once` if there is one at all. */
bool triggers_take(struct triggers *triggers, bool at_once, struct rotation *rotation);
void triggers_close(struct triggers *triggers);
