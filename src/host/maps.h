/* What a running process has mapped. */
#pragma once

#include "host/host.h"
#include "records/sideband.h"

/* Takes the next line of a /proc/PID/maps text, which it cuts up in place. Leaves pid and tid. */
bool maps_next(char **text, struct mmap_record *mapping);

typedef VEC(struct mmap_record) mapping_vec;

/* All lines of such a text, which may be NULL. Their paths point into it. */
mapping_vec maps_parse(char *text);
