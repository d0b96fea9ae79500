/* Functions under the names that programmers know them by: `malloc` for `__GI___libc_malloc`,
 * `free` for `cfree@GLIBC_2.2.5`, `memcmp` for `__memcmp_avx2_movbe`, and `std::string`. */
#pragma once

#include "base/common.h"

struct everyday_name {
    char *text;   /* to free; NULL if the name is an everyday one already */
    bool is_libc; /* all that get this name are versions of one function of the C library */
};

/* Takes a demangled name from user space. A program may have a `__remove` of its own, so that is
 * `remove` only with `may_be_libc`. */
struct everyday_name everyday_name(const char *name, bool may_be_libc);
/* The same for a name whose origin is not known. Always returns a string to free. */
char *everyday_copy(const char *name);

/* Whether programs can call a function of the C library by that name. */
bool is_libc_function(const char *name);
/* Takes a file's name without its folder. The loader and libm count too, and so does the shim of
 * --heap, which stands in for its functions. */
bool is_c_library(const char *binary_name);
