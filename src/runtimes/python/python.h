/* CPython's functions and lines, read from its own structures. */
#pragma once

#include "runtimes/runtime.h"

extern const struct runtime python_runtime;
