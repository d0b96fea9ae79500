/* Runs one command once, and measures it. */
#pragma once

#include "compare/comparison.h"
#include "measure/measurement.h"

struct trial_options {
    struct event_list *events; /* if they are all implicit, it can do without them */
    const struct inheritance *inheritance;
    const struct host *host;
    const struct notes *notes;
    const char *before;      /* a shell command to run first, untimed; or NULL */
    const char *region;      /* time only this; or NULL */
    bool region_is_function; /* each call of the function of that name */
    bool show_output;        /* on standard error */
};

/* Serves any number of runs, and must stay where it is. */
struct trials {
    struct trial_options options;
    struct notes notes; /* says each thing once, not in every run */
    struct interner said;
    int streams[3];
    bool has_run;

    /* Of the last run. */
    VEC(struct metric_name) metrics; /* the same each time; the names last as long as the events */
    series values;
    int signal; /* that interrupted it, or 0 */
};

/* It needs closing even after a failure. */
bool trials_open(struct trials *trials, const struct trial_options *options, struct error *error);
/* Fails if the command does, or is interrupted. `text` stands for it in messages. */
bool trials_run(struct trials *trials, char *const *command, const char *text, struct error *error);
void trials_close(struct trials *trials);
