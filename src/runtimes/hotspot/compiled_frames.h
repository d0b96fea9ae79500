/* Steps out of compiled methods. */
#pragma once

#include "runtimes/hotspot/process.h"

/* Says whether it has found the caller. */
bool leave_nmethod(struct hotspot_process *process, struct blob *nmethod,
                   const struct generated_frame *frame);
