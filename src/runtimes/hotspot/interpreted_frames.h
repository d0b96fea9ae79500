/* Steps out of the interpreter's frames. */
#pragma once

#include "runtimes/hotspot/process.h"

/* Says whether it has found the caller. */
bool leave_interpreter(struct hotspot_process *process, const struct blob *interpreter,
                       const struct generated_frame *frame);
