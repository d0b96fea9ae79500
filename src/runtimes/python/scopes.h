/* Before 3.11 a code object lacks its qualified name, but the indentation of its source tells it.
 */
#pragma once

#include "runtimes/function_table.h"

/* As `qualify` in runtimes/runtime.h. */
char *python_qualify(const struct interpreted_function *function, const char *source);
