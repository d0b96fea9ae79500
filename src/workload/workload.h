/* A command that is forked but held back, "corked", so that events can be opened on its pid before
 * it runs. Events that set `enable_on_exec` then measure the command and nothing of uncork.
 *
 * If the parent gives up or dies before releasing it, the command never runs. */
#pragma once

#include "base/error.h"
#include "workload/inheritance.h"

#include <sys/types.h>

/* Exit statuses of a subcommand that runs a workload, besides the workload's own. */
enum {
    STATUS_OWN_FAILURE = 125,
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNAL_BASE = 128,
};

struct workload_options {
    char *const *command; /* ends with NULL; looked up in PATH */
    const struct inheritance *inheritance;
    bool stdout_to_stderr;
    bool closes_early;    /* while corked, it has none of the descriptors that close on exec */
    const char *variable; /* "NAME=VALUE" to add to its environment, or NULL */
    char *const *more_variables; /* optional; ends with NULL */
    const int *streams;          /* its standard input, output and error; NULL for uncork's own */
};

struct workload {
    pid_t pid;
    const char *name;
    int cork;

    /* Known once it has ended. */
    bool ended;
    int status;          /* as a shell reports it */
    int killed_by;       /* a signal, or 0 */
    bool status_is_lost; /* someone else has reaped it */
    struct rusage usage;
};

bool workload_cork(struct workload *workload, const struct workload_options *options,
                   struct error *error);

/* Lets it run, and returns once its exec has succeeded. If that failed, the workload has ended
 * with 126 or 127, and `error` has the errno. */
bool workload_release(struct workload *workload, struct error *error);

/* Ends a workload that is still corked. Does nothing to any other. */
void workload_abandon(struct workload *workload);

/* Collects the status if it has ended, and says whether it has. */
bool workload_poll(struct workload *workload);
void workload_wait(struct workload *workload);
/* As wait() gives it. */
void workload_set_status(struct workload *workload, int status);
