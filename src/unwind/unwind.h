/* Registers and stack bytes in; return addresses, and the reason for stopping, out. */
#pragma once

#include "tasks/space.h"
#include "unwind/rules.h"
#include "unwind/stack_end.h"

#define FRAME_LIMIT 4096

static inline bool sample_can_be_unwound(const struct sample *sample)
{
    return sample->user_registers.values.count && sample->stack_space;
}

/* Appends the sampled instruction's address, then each return address. Readers subtract 1 from
 * those to land in the call, so an address that no call precedes is stored plus 1. */
enum stack_end unwind(struct rule_cache *rules, const struct arch *arch,
                      const struct address_space *space, const struct perf_event_attr *attr,
                      const struct sample *sample, u64_vec *chain);

/* Returns 0 if the sample lacks it. */
uint64_t sampled_stack_pointer(const struct arch *arch, const struct perf_event_attr *attr,
                               const struct sample *sample);
