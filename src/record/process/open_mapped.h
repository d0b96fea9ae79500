/* Opens what a running process has mapped, even if that was deleted or lies in a container. Both
 * return a descriptor, or -1. */
#pragma once

#include "records/sideband.h"

int open_mapped(const struct mmap_record *mapping);
/* uncork's own vDSO stands in for that of any 64-bit program, but another's must be copied. */
int copy_vdso(const struct mmap_record *mapping);
