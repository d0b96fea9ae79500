/* The HotSpot JVM. Its frames lie on the machine stack, so they are walked in the kernel's copy of
 * that, and only what describes the code is read from the process. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime hotspot_runtime;
