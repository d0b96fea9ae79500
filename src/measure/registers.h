/* The registers that `record -I` and `--user-regs` can sample, by name. */
#pragma once

#include "base/error.h"

/* Turns a list such as "ax,sp" into the kernel's mask. NULL stands for all of them. */
bool register_list_parse(uint64_t *mask, const char *text, struct error *error);
