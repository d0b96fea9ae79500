/* The anonymous mappings of one process, by address. A zeroed one is empty. */
#pragma once

#include "base/vec.h"

/* What is left of one call to mmap(), or a part of that. */
struct mapped_range {
    uint64_t start, end;
    uint64_t id;
};

typedef VEC(struct mapped_range) mapped_range_vec;

struct mapping_tree {
    void *root;
};

/* Nothing may lie there yet. */
void mapping_tree_add(struct mapping_tree *tree, struct mapped_range range);
/* Removes what lies in `range` and has an id below that of `range`, and appends it to `removed`. */
void mapping_tree_remove(struct mapping_tree *tree, struct mapped_range range,
                         mapped_range_vec *removed);
void mapping_tree_free(struct mapping_tree *tree);
