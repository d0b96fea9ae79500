/* The call tree under a row of a report, in each of perf's styles. */
#pragma once

#include "profile/ranking.h"

enum tree_style { TREE_GRAPH, TREE_FRACTAL, TREE_FLAT, TREE_FOLDED, TREE_NONE };
enum tree_order { TREE_ORDER_USUAL, TREE_CALLER, TREE_CALLEE };
enum tree_value { TREE_PERCENT, TREE_PERIOD, TREE_COUNT };

struct tree_options {
    enum tree_style style;
    enum tree_order order; /* usually callers first with totals, and callees first without */
    enum tree_value value;
    double least_percent;
};

/* `whole` is the period that shares are taken of. `tree` is only room to work in. */
void print_row_tree(struct output *out, const struct ranking *ranking, const struct row *row,
                    uint64_t whole, const struct tree_options *options, struct call_tree *tree);
