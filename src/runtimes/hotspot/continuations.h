/* When a virtual thread goes on after it was parked, only its innermost frames come back from the
 * Java heap. The last of those returns to a stub that fetches more. */
#pragma once

#include "runtimes/hotspot/process.h"

/* Adds a frame that stands for the others, and says whether it has found the carrier thread's. */
bool leave_continuation(struct hotspot_process *process, const struct generated_frame *frame);
