/* Holds a command just after its exec, when its addresses are known and none of its code has run.
 * It is traced for only that long. */
#pragma once

#include "probes/function.h"

/* For a command that is still corked. */
bool hold_prepare(pid_t pid, struct error *error);
/* After its release: lets it load libraries until it has all the functions, or has all libraries.
 */
bool hold_for_functions(struct function_search *search, struct error *error);
/* Lets it go on, or kills it. */
void hold_end(pid_t pid, bool goes_on);
