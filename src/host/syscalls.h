/* The names of this architecture's system calls, from the headers that uncork was built with. */
#pragma once

#include "base/common.h"

#define SYSCALL_LIMIT 1024

/* NULL for an unknown number. */
const char *syscall_name(int64_t number);
