/* What the parts of the summary share. Each is in the file of its name, and summary.c lists them.
 */
#pragma once

#include "base/output.h"
#include "profile/own_code.h"

/* Weights of one event, by stack of functions. */
struct stack_weights {
    uint64_t *by_stack;
    uint64_t sum;
};

struct summary {
    const struct history *history;
    const struct recorded_event *event;
    const struct functions *functions;
    const struct stack_node *stacks; /* of functions; a caller's number is the lower */
    size_t stack_count;
    struct stack_weights running, waiting;
    struct ownership ownership;
    int width;
};

/* Prints nothing if it has nothing to say. All but the first start with an empty line. */
typedef void summary_part(struct output *out, const struct summary *summary);

/* For a run that was too brief or too idle to have a sample. */
void put_idle_run(struct output *out, const struct metadata *metadata);

summary_part put_heap, put_time_split, put_serial_share, put_commands, put_hottest,
    put_heaviest_path, put_waits;

static inline const struct function *function_on_top(const struct summary *summary, uint32_t stack)
{
    return &summary->functions->all.items[summary->stacks[stack].item];
}

static inline double percent_of(uint64_t part, uint64_t whole)
{
    return 100.0 * (double)part / (double)MAX(whole, 1);
}
