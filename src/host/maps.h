/* What a running process has mapped. */
#pragma once

#include "host/host.h"
#include "records/sideband.h"

/* Takes the next line of a /proc/PID/maps text, which it cuts up in place. Leaves pid and tid. */
bool maps_next(char **text, struct mmap_record *mapping);
