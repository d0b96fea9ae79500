/* C++, Rust and D names as people write them, without parameters, as perf shows them. */
#pragma once

#include <stdbool.h>

bool may_be_mangled(const char *name);
/* Returns a string to free, or NULL if the name is not mangled. */
char *demangle(const char *name);
/* The same for a C++ name, with its parameters, and alike for all of a function's clones. */
char *demangle_with_parameters(const char *name);
/* Where the hash starts in a name of Rust's older mangling; NULL for any other. */
const char *rust_hash(const char *mangled);
