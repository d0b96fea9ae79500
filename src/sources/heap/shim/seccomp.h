/* What a seccomp filter would do with a system call. */
#pragma once

#include "base/common.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

/* The kernel need not have checked the filter. One that it would refuse may get either answer. */
bool seccomp_allows(const struct sock_fprog *filter, const struct seccomp_data *call);
