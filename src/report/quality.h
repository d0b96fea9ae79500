/* For each binary, the samples with truncated stacks or without names, the reason and the remedy.
 */
#pragma once

#include "base/output.h"
#include "session/session.h"

/* Returns false if no sample was chosen. */
bool print_quality(struct output *out, struct session *session);
