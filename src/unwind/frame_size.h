/* How much stack an x86-64 function has taken at one of its instructions, from its code alone.
 * Tables that go by the frame pointer do not say, and a look at a blocked thread lacks that
 * register. */
#pragma once

#include "arch/arch.h"

/* `code` is a whole function, which is entered at its start. Returns the distance from the stack
 * pointer to the CFA before the instruction that holds `offset`. Returns 0 unless that is the same
 * on every path, as it is not after alloca(). */
uint32_t frame_size_at(const struct arch *arch, struct bytes code, uint64_t offset);
