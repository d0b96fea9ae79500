/* A recording's tracepoints, a line for each, in time order. A system call's entry and exit share
 * the line of the entry. */
#pragma once

#include "base/output.h"
#include "profile/session.h"

struct trace_options {
    text_vec calls;      /* shell patterns of the system calls to show; none for all */
    bool calls_excluded; /* shows the others instead */
    bool summary, summary_only;
    bool absolute_times;
    bool live;          /* a call that blocks holds up later lines only briefly */
    int32_t hidden_pid; /* or 0 */
};

bool trace_shows_call(const struct trace_options *options, const char *name);
/* Fails if the recording has nothing to trace. */
bool trace_check(const struct session *session, struct error *error);
/* Reads the session to its end. */
void print_trace(struct output *out, struct session *session, const struct trace_options *options);
