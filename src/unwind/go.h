/* Unwinds Go's frames. The runtime calls C, the vDSO and parts of itself on the thread's system
 * stack, and C can call back into Go, so one chain of calls may change stacks several times. */
#pragma once

#include "elf/go_table.h"
#include "unwind/go_thread.h"
#include "unwind/machine.h"
#include "unwind/stack_end.h"

/* A walk's state. A zeroed one knows nothing of the thread. */
struct go_walk {
    struct go_thread thread;
    bool knows_thread;
    bool is_in_scheduler; /* so no goroutine is the caller */
};

/* The register in which Go code keeps its goroutine's descriptor, or REGISTER_LIMIT. */
uint8_t go_register(const struct arch *arch);

/* For a function that has taken `size` bytes of stack. Where a call leaves the return address in
 * a register, Go saves that at the bottom of the frame. */
const struct cfi_rule *plain_frame_rule(const struct arch *arch, uint32_t size,
                                        struct interner *kept);
/* Returns NULL if the address is in no function of the table. */
const struct cfi_rule *go_rule(const struct go_table *table, const struct elf_file *file,
                               const struct arch *arch, uint64_t address, struct interner *kept);

static inline bool is_go_switch(const struct cfi_rule *rule)
{
    return rule->origin >= RULE_GO_SAVED_SP;
}

/* A goroutine that is preempted enters the scheduler through morestack(), and is then no longer
 * its caller. */
static inline bool go_is_outermost(const struct go_walk *walk, const struct cfi_rule *rule)
{
    return rule->origin == RULE_GO_MORE_STACK &&
           (walk->is_in_scheduler || (walk->knows_thread && !walk->thread.stack_end));
}

/* Takes the step of a rule that is_go_switch(). Returns STACK_WHOLE if the walk can go on. */
enum stack_end go_step(struct go_walk *walk, struct machine *machine, const struct cfi_rule *rule);
