/* The stack under a line of `trace`. */
#pragma once

#include "base/output.h"
#include "session/session.h"

/* A line for each frame of the session's latest sample. */
void put_trace_stack(struct output *out, struct session *session,
                     const struct resolved_sample *sample, bool with_kernel);
