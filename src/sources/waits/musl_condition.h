/* A thread that waits for one of musl's conditions sleeps at a futex on its own stack, and not at
 * one in the condition. */
#pragma once

#include "base/memory.h"

bool musl_condition_has_waiter(struct memory memory, uint64_t condition, uint64_t futex);
