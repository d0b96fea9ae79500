/* A sample's stack as places in binaries, however it was recorded: as a callchain, as registers and
 * stack bytes, as branch records, or not at all. */
#pragma once

#include "tasks/tasks.h"
#include "unwind/frame.h"
#include "unwind/unwind.h"

struct stack {
    frame_vec frames; /* innermost first; at least one */
    enum stack_end end;
    size_t kept; /* so many outer frames are known to be those of the last content */

    native_frame_vec unwound;
    u64_vec addresses; /* of those */
    frame_vec earlier;
    uint64_t space_version;
};

/* All that finding a stack needs. Set `rules.binaries` along with the rest. */
struct stack_finder {
    const struct tasks *tasks;
    const struct arch *arch; /* NULL if the machine cannot be unwound */
    bool reads_truncation_marks;
    struct rule_cache rules;
};

struct frame locate(const struct tasks *tasks, const struct thread *thread, unsigned cpu_mode,
                    uint64_t address);
/* Replaces the content of `stack`. */
void stack_find(struct stack_finder *finder, const struct thread *thread,
                const struct perf_event_attr *attr, const struct sample *sample,
                struct stack *stack);
/* How a stack that is all in its callchain ends, without finding its frames. */
enum stack_end chain_end(const struct perf_event_attr *attr, struct words chain,
                         bool has_truncation_marks);
void stack_add_innermost(struct stack *stack, struct frame frame);
void stack_free(struct stack *stack);

/* Whether an event's samples come with any of the three. */
bool attr_has_stacks(const struct perf_event_attr *attr);

/* The `sample_max_stack` of an event whose callchains uncork has unwound. */
#define UNWOUND_MAX_STACK UINT16_MAX
/* Whether its stacks are unwound, by the recorder or the reader, which shows if they are whole. */
bool attr_tells_stack_ends(const struct perf_event_attr *attr);
