/* Unwinds beyond the kernel's copy of a stack: deep stacks, the code that a handler on an alternate
 * stack has interrupted, and Go's goroutines.
 *
 * It costs nothing until a stack is truncated. It then learns from that where that thread's stacks
 * are, and has the same-CPU read copy them at its later samples, for as long as that helps. */
#pragma once

#include "record/drain/ring_group.h"
#include "record/same_cpu/same_cpu.h"
#include "unwind/unwind.h"

/* Returns NULL if the recording has no use for it. It is freed after `same_cpu`. */
struct outer_stacks *outer_stacks_new(struct same_cpu *same_cpu,
                                      const struct descriptors *descriptors);

/* The same as unwind(), with what was read at the sample. Takes NULL. Any thread may call it. */
enum stack_end outer_stacks_unwind(struct outer_stacks *outer, struct rule_cache *rules,
                                   struct unwind_input input, native_frame_vec *frames);
/* For the drain: starts the reading at once if the stack goes on beyond this copy. The unwinder
 * would find that out only after it has loaded the program's tables. Takes NULL. */
void outer_stacks_suspect(struct outer_stacks *outer, struct full_copy copy);
/* Starts or stops the reading, by the samples so far. One thread calls it, after each round.
 */
void outer_stacks_tend(struct outer_stacks *outer);
/* Whether samples should be unwound soon, since each truncated stack may save later ones. Takes
 * NULL. */
bool outer_stacks_are_urgent(const struct outer_stacks *outer);

/* Once nothing is being unwound: says what has left stacks truncated, if that is many of `samples`.
 * Both take NULL. */
void outer_stacks_note(struct outer_stacks *outer, uint64_t samples, const struct notes *notes);
void outer_stacks_free(struct outer_stacks *outer);
