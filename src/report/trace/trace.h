/* A recording's tracepoints, a line for each, in time order. A system call's entry and exit share
 * the line of the entry. */
#pragma once

#include "base/output.h"
#include "session/session.h"

/* Shell patterns. With none at all, everything is shown. */
struct trace_choice {
    text_vec tracepoints, calls;
    bool calls_excluded; /* the other calls are shown instead */
};

struct trace_options {
    struct trace_choice choice;
    bool summary, summary_only;
    bool absolute_times;
    bool shows_stacks;
    bool only_failures;
    uint64_t least_duration; /* of a call, in nanoseconds */
    uint64_t line_limit;     /* or 0 */
    bool live;               /* a call that blocks holds up later lines only briefly */
    int32_t hidden_pid;      /* or 0 */
};

bool trace_chooses_call(const struct trace_choice *choice, const char *name);
/* Fails if the recording has nothing to trace. */
bool trace_check(const struct session *session, struct error *error);
/* Reads the session to its end, or up to the limit on lines. */
void print_trace(struct output *out, struct session *session, const struct trace_options *options);
