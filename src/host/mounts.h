/* Where the kernel's own file systems are mounted. */
#pragma once

#include "base/error.h"
#include "host/host.h"

/* The first mount of `type` that has `option`, if that is not NULL. The caller frees it. */
char *mount_point(const struct host *host, const char *type, const char *option);

/* Opens a cgroup's folder in the hierarchy that events follow. Returns -1 on failure. */
int cgroup_open(const struct host *host, const char *name, struct error *error);
