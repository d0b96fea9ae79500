/* The processes of a history, each under the one that started it, with their CPU and wall time. A
 * zeroed one is empty. */
#pragma once

#include "session/session.h"

struct process_node {
    const struct process *process; /* its last program has a name */
    uint32_t input;                /* of the history */
    uint32_t depth;
    uint64_t begin, end; /* where those are not known, the input's */
    uint64_t cpu_ns;     /* of its chosen samples */
    uint64_t weight;     /* likewise */
};

struct process_use {
    uint64_t cpu_ns, weight;
};

struct process_tree {
    VEC(struct process_node) nodes; /* depth first, and then by their beginning */

    const struct recorded_event *event; /* the first that tells time; or NULL */
    VEC(struct process_use) uses;
    struct map use_numbers; /* by process, plus one */
};

void process_tree_count(struct process_tree *tree, struct session *session,
                        const struct resolved_sample *sample);

struct process_tree_input {
    const struct processes *processes; /* or NULL */
    uint32_t number;
    uint64_t first, last;
    bool is_filtered; /* so that only processes with a chosen sample belong */
};

/* After all samples. Adds the processes that lived for 20 ms or have a sample and a command line.
 */
void process_tree_add(struct process_tree *tree, const struct process_tree_input *input);
void process_tree_free(struct process_tree *tree);
