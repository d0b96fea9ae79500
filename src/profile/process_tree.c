#include "profile/process_tree.h"

#include "base/clock.h"

#define SHORTEST_LIFE (20 * NS_PER_MS)

static struct process_use *use_of(struct process_tree *tree, const struct process *process)
{
    uint64_t number = map_get(&tree->use_numbers, (uintptr_t)process).number;
    if (!number)
        map_put_number(&tree->use_numbers, (uintptr_t)process, number = tree->uses.count + 1);
    return vec_slot(&tree->uses, number - 1);
}

void process_tree_count(struct process_tree *tree, struct session *session,
                        const struct resolved_sample *sample)
{
    const struct program *program = sample_program(sample);
    if (!program || sample->state != THREAD_RUNNING || !sample->values[VALUE_TIME])
        return;
    const struct recorded_event *event =
        weights_of(&session->weights, sample->event->index)->shown_as;
    if (!tree->event || event->index < tree->event->index) {
        tree->event = event;
        vec_for_each (use, &tree->uses)
            *use = (struct process_use){0};
    }
    if (event != tree->event)
        return;
    struct process_use *use = use_of(tree, program->process);
    use->cpu_ns += sample->values[VALUE_TIME] * NS_PER_US;
    use->weight += session_weigh(session, sample).value;
}

/* Branches are numbered from 1, and 0 is the root of all. */
struct branch_links {
    struct process_node node;
    uint32_t parent, first_child, next_sibling;
};

typedef VEC(struct branch_links) branch_vec;

static void choose_processes(struct process_tree *tree, const struct process_tree_input *input,
                             branch_vec *branches, struct map *numbers)
{
    vec_for_each (program, &input->processes->programs) {
        const struct process *process = (*program)->process;
        if (map_get(numbers, (uintptr_t)process).number)
            continue;
        struct process_use use = *use_of(tree, process);
        uint64_t begin = process->begin ?: MIN(input->first, process->end ?: UINT64_MAX);
        uint64_t end = MAX(process->end ?: input->last, begin);
        /* That leaves out the kernel's idle threads. */
        bool is_notable = use.cpu_ns || (!input->is_filtered &&
                                         (process->begin || process->end || process->last->line));
        bool is_shown = is_notable && process->pid > 0 && process->last->name &&
                        (end - begin >= SHORTEST_LIFE || (use.cpu_ns && process->last->line));
        /* The children of one that is not shown go to its own parent. */
        uint64_t parents = map_get(numbers, (uintptr_t)process->parent).number ?: 1;
        map_put_number(numbers, (uintptr_t)process, is_shown ? branches->count + 1 : parents);
        if (is_shown)
            vec_push(branches, (struct branch_links){.node = {.process = process,
                                                              .input = input->number,
                                                              .begin = begin,
                                                              .end = end,
                                                              .cpu_ns = use.cpu_ns,
                                                              .weight = use.weight},
                                                     .parent = (uint32_t)parents - 1});
    }
}

void process_tree_add(struct process_tree *tree, const struct process_tree_input *input)
{
    if (!input->processes)
        return;
    branch_vec branches = {0};
    struct map numbers = {0}; /* by process: the branch for its children, plus one */
    vec_push(&branches, (struct branch_links){0});
    choose_processes(tree, input, &branches, &numbers);
    struct branch_links *all = branches.items;
    for (uint32_t i = (uint32_t)branches.count; --i;) {
        all[i].next_sibling = all[all[i].parent].first_child;
        all[all[i].parent].first_child = i;
    }
    for (uint32_t at = all->first_child; at;) {
        all[at].node.depth = all[at].parent ? all[all[at].parent].node.depth + 1 : 0;
        vec_push(&tree->nodes, all[at].node);
        if (all[at].first_child) {
            at = all[at].first_child;
            continue;
        }
        while (at && !all[at].next_sibling)
            at = all[at].parent;
        at = all[at].next_sibling;
    }
    map_free(&numbers);
    vec_free(&branches);
}

void process_tree_free(struct process_tree *tree)
{
    vec_free(&tree->nodes);
    vec_free(&tree->uses);
    map_free(&tree->use_numbers);
}
