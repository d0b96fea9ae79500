/* Merges paths that start alike into a tree. A zeroed tree is ready to be built, and rebuilt. */
#pragma once

#include "profile/profile.h"

struct call_path {
    const uint32_t *next; /* its first item */
    uint32_t length;
    int32_t direction; /* 1 or -1: the step to the item after */
    struct weight weight;
    uint32_t link; /* for building */
};

struct call_node {
    uint32_t item;
    uint32_t first_child, child_count; /* children lie side by side, heaviest first */
    uint32_t paths;                    /* for building */
    struct weight total, self;
};

struct call_tree {
    VEC(struct call_path) paths; /* building uses them up */
    VEC(struct call_node) nodes; /* the first is the root, and has no item */
    u32_vec child_by_item;
};

/* Leaves out nodes with a period below `least`, and spends no time on what lies behind them. */
void call_tree_build(struct call_tree *tree, uint64_t least);
void call_tree_free(struct call_tree *tree);

static inline struct call_node *call_tree_child(const struct call_tree *tree,
                                                const struct call_node *node, uint32_t index)
{
    return &tree->nodes.items[node->first_child + index];
}
