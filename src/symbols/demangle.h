/* C++, Rust and D names as people write them, without parameters, as perf shows them. */
#pragma once

#include <stdbool.h>

bool may_be_mangled(const char *name);
/* Returns a string to free, or NULL if the name is not mangled. */
char *demangle(const char *name);
