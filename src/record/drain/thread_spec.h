/* The value of `record --threads`. */
#pragma once

#include "base/error.h"
#include "host/host.h"

/* How many threads it asks for: one for each `cpu`, `core`, `package` or `numa` node, or for each
 * item of a list such as "0-3/0:4-7/4". */
bool thread_spec_count(const char *spec, const struct host *host, size_t *count,
                       struct error *error);
