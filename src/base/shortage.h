/* Much that uncork looks for may be absent, so a failed look is no error. But one that failed for
 * want of descriptors or memory, or on a bad disk, must not pass for absence. Such wants are the
 * whole process's, and so is this memory of them. */
#pragma once

/* Passes on the result of a call, and remembers errno if the call failed for such a cause. */
int shortage_watch(int result);
/* The errno of the latest such failure since the last call, or 0. */
int shortage_take(void);
