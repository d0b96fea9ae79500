/* A sample's stack as places in binaries, however it was recorded: as a callchain, as registers and
 * stack bytes, as branch records, or not at all. */
#pragma once

#include "tasks/tasks.h"
#include "unwind/unwind.h"

struct location {
    uint64_t address;      /* as perf shows it */
    uint64_t offset;       /* of the instruction, in `binary`; without one, the address */
    struct binary *binary; /* or NULL */
    bool is_after_call;    /* `address` is one past `offset` */
    bool in_kernel;
};

static inline bool is_same_location(const struct location *a, const struct location *b)
{
    return a->address == b->address && a->offset == b->offset && a->binary == b->binary &&
           a->is_after_call == b->is_after_call && a->in_kernel == b->in_kernel;
}

typedef VEC(struct location) location_vec;

struct stack {
    location_vec frames; /* innermost first; at least one */
    enum stack_end end;
    size_t kept; /* so many outer frames are known to be those of the last content */

    native_frame_vec unwound;
    u64_vec addresses; /* of those */
    location_vec earlier;
    uint64_t space_version;
};

/* All that finding a stack needs. Set `rules.binaries` along with the rest. */
struct stack_finder {
    const struct tasks *tasks;
    const struct arch *arch; /* NULL if the machine cannot be unwound */
    bool reads_cut_marks;
    struct rule_cache rules;
};

struct location locate(const struct tasks *tasks, const struct thread *thread, unsigned cpu_mode,
                       uint64_t address);
/* Replaces the content of `stack`. */
void stack_find(struct stack_finder *finder, const struct thread *thread,
                const struct perf_event_attr *attr, const struct sample *sample,
                struct stack *stack);
void stack_free(struct stack *stack);

/* Whether an event's samples come with any of the three. */
bool attr_has_stacks(const struct perf_event_attr *attr);
