#include "profile/call_tree.h"

/* A node's paths form a list. Links count from 1, so that 0 can end it. */
static void add_path(struct call_tree *tree, struct call_node *node, uint32_t link)
{
    struct call_path *path = &tree->paths.items[link - 1];
    path->link = node->paths;
    node->paths = link;
    weight_add(&node->total, path->weight);
}

static int compare_heaviest_first(const void *left, const void *right)
{
    const struct call_node *a = left;
    const struct call_node *b = right;
    return COMPARE(b->total.value, a->total.value) ?: COMPARE(a->item, b->item);
}

/* Deals a node's paths out to its children. */
static void split(struct call_tree *tree, size_t parent, uint64_t least)
{
    size_t first = tree->nodes.count;
    for (uint32_t link = tree->nodes.items[parent].paths, following; link; link = following) {
        struct call_path *path = &tree->paths.items[link - 1];
        following = path->link;
        if (!path->length) {
            weight_add(&tree->nodes.items[parent].self, path->weight);
            continue;
        }
        uint32_t item = *path->next;
        if (--path->length)
            path->next += path->direction;
        uint32_t *child = vec_slot(&tree->child_by_item, item);
        if (!*child) {
            *child = (uint32_t)tree->nodes.count;
            vec_push(&tree->nodes, (struct call_node){item});
        }
        add_path(tree, &tree->nodes.items[*child], link);
    }

    size_t kept = first;
    for (size_t i = first; i < tree->nodes.count; i++) {
        tree->child_by_item.items[tree->nodes.items[i].item] = 0;
        if (tree->nodes.items[i].total.value >= least)
            tree->nodes.items[kept++] = tree->nodes.items[i];
    }
    tree->nodes.count = kept;
    qsort(tree->nodes.items + first, kept - first, sizeof(struct call_node),
          compare_heaviest_first);
    tree->nodes.items[parent].first_child = (uint32_t)first;
    tree->nodes.items[parent].child_count = (uint32_t)(kept - first);
}

void call_tree_build(struct call_tree *tree, uint64_t least)
{
    tree->nodes.count = 0;
    struct call_node *root = vec_extend(&tree->nodes, 1);
    for (uint32_t link = 1; link <= tree->paths.count; link++)
        add_path(tree, root, link);
    for (size_t node = 0; node < tree->nodes.count; node++)
        split(tree, node, least);
    tree->paths.count = 0;
}

void call_tree_free(struct call_tree *tree)
{
    vec_free(&tree->paths);
    vec_free(&tree->nodes);
    vec_free(&tree->child_by_item);
}
