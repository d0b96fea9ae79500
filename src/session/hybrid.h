/* A hybrid processor samples an event once for each kind of core, as cpu_core/cycles/ and
 * cpu_atom/cycles/. To a user these are one event, cycles. */
#pragma once

#include "base/common.h"

/* An event's name without its kind of core: "cycles:u" for "cpu_core/cycles/u". NULL if it names
 * no kind of core. The caller frees it. */
char *hybrid_common_name(const char *name);
