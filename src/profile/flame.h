/* One event's samples as a tree of plain names: threads, then their calls from the outermost in.
 * Folded stacks and flame graphs are both this tree. */
#pragma once

#include "profile/call_tree.h"

enum flame_kind { FLAME_USER, FLAME_INLINED, FLAME_KERNEL, FLAME_THREAD, FLAME_UNKNOWN };

struct flame {
    struct call_tree tree; /* its items are labels; siblings are in the order of their names */
    struct interner labels;
    VEC(uint8_t) kinds;     /* by label, as first met */
    const char *event_name; /* NULL if there are no samples */
    const char *unit;       /* what the tree's `samples` count, in the singular */
};

/* Reads the session to its end. Of several events it takes the first, and notes that. */
void flame_build(struct flame *flame, struct session *session);
void flame_free(struct flame *flame);

static inline const char *flame_label(const struct flame *flame, const struct call_node *node)
{
    return interned(&flame->labels, node->item);
}
