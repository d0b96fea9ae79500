/* One event's samples as a tree of plain names: threads, then their calls from the outermost in.
 * Folded stacks and flame graphs are both this tree. */
#pragma once

#include "profile/session.h"

enum flame_kind { FLAME_USER, FLAME_INLINED, FLAME_KERNEL, FLAME_THREAD, FLAME_UNKNOWN };

struct flame_node {
    uint32_t label;
    uint32_t first_child, next_sibling; /* 0 for none; siblings are in the order of their names */
    uint64_t total;
};

struct flame {
    VEC(struct flame_node) nodes; /* the first is the root, and has no label */
    struct interner labels;
    VEC(uint8_t) kinds;     /* by label, as first met */
    const char *event_name; /* NULL if there are no samples */
    const char *unit;       /* what the totals count, in the singular */
};

/* Reads the session to its end. Of several events it takes the first, and notes that. */
void flame_build(struct flame *flame, struct session *session);
void flame_free(struct flame *flame);

#define flame_for_each_child(child, flame, node)                                      \
    for (const struct flame_node *child = &(flame)->nodes.items[(node)->first_child]; \
         (child) != (flame)->nodes.items; (child) = &(flame)->nodes.items[(child)->next_sibling])

static inline const char *flame_label(const struct flame *flame, const struct flame_node *node)
{
    return interned(&flame->labels, node->label);
}
