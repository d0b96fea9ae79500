#include "sources/heap/mapping_tree.h"

#include <search.h>

/* Ranges that overlap are equal. */
static int compare_ranges(const void *left, const void *right)
{
    const struct mapped_range *a = left;
    const struct mapped_range *b = right;
    return a->end <= b->start ? -1 : a->start >= b->end;
}

void mapping_tree_add(struct mapping_tree *tree, struct mapped_range range)
{
    if (range.start < range.end)
        allocated(tsearch(xmemdup(&range, sizeof range), &tree->root, compare_ranges));
}

/* Each level of recursion starts deeper in the tree. */
static void find_overlaps(struct mapping_tree *tree, struct mapped_range range,
                          mapped_range_vec *found)
{
    struct mapped_range **node =
        range.start < range.end ? tfind(&range, &tree->root, compare_ranges) : NULL;
    if (!node)
        return;
    struct mapped_range middle = **node;
    find_overlaps(tree,
                  (struct mapped_range){.start = range.start, .end = middle.start, .id = range.id},
                  found);
    if (middle.id < range.id)
        vec_push(found, middle);
    find_overlaps(
        tree, (struct mapped_range){.start = middle.end, .end = range.end, .id = range.id}, found);
}

void mapping_tree_remove(struct mapping_tree *tree, struct mapped_range range,
                         mapped_range_vec *removed)
{
    size_t first = removed->count;
    find_overlaps(tree, range, removed);
    for (size_t i = first; i < removed->count; i++) {
        struct mapped_range *hit = &removed->items[i];
        struct mapped_range *stored =
            *(struct mapped_range **)tfind(hit, &tree->root, compare_ranges);
        tdelete(hit, &tree->root, compare_ranges);
        free(stored);
        mapping_tree_add(
            tree, (struct mapped_range){.start = hit->start, .end = range.start, .id = hit->id});
        mapping_tree_add(tree,
                         (struct mapped_range){.start = range.end, .end = hit->end, .id = hit->id});
        hit->start = MAX(hit->start, range.start);
        hit->end = MIN(hit->end, range.end);
    }
}

void mapping_tree_free(struct mapping_tree *tree)
{
    tdestroy(tree->root, free);
    tree->root = NULL;
}
