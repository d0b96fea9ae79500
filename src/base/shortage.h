/* Many files that uncork looks for may be absent, so a failed lookup is not an error. But a lookup
 * that failed because descriptors or memory ran out, or because of an I/O error, must not be
 * mistaken for absence. These shortages affect the whole process, so they are recorded globally. */
#pragma once

/* Passes on the result of a call, and remembers errno if the call failed for such a cause. */
int shortage_watch(int result);
/* The errno of the latest such failure since the last call, or 0. */
int shortage_take(void);
