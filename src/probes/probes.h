/* Follows the calls of functions in an unmodified process and in its descendants.
 *
 * On each CPU the probes form one group with the counters, so that each hit reads them all. */
#pragma once

#include "control/mark.h"
#include "probes/function.h"

/* Locked memory that other rings should leave to the probes, on each CPU. */
#define PROBE_RING_RESERVE (128 * KIB)

struct probe_options {
    const struct function_search *functions; /* all found; needed only while opening */
    struct mark_counters *counters;          /* loses those that cannot be read at a hit */
    int clock;
    double cost_limit; /* the part of the program's time at which they come off; 0 for none */
    bool tells_cost;
    const struct notes *notes;
};

struct probes *probes_open(const struct probe_options *options, struct error *error);
/* The `last` time, or once they cost too much, this takes them off and notes what was missed. */
void probes_drain(struct probes *probes, bool last, mark_handler *handle, void *context);
/* Takes NULL. */
bool probes_are_on(const struct probes *probes);
void probes_close(struct probes *probes);
