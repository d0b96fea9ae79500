/* Node's V8. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime v8_runtime;
