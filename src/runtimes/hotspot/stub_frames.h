/* Steps out of the JVM's own generated routines. One that Java code has called adds no line, so its
 * time counts for the line of that call. */
#pragma once

#include "runtimes/hotspot/process.h"

/* Says whether it has found the caller. */
bool leave_stub(struct hotspot_process *process, const struct blob *stub,
                const struct generated_frame *frame);
