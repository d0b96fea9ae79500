/* One event's samples as a tree of plain names: threads, then their calls from the outermost in.
 * Folded stacks and flame graphs are both this tree. */
#pragma once

#include "session/session.h"

enum flame_kind { FLAME_USER, FLAME_INLINED, FLAME_KERNEL, FLAME_THREAD, FLAME_UNKNOWN };

struct flame_label {
    const char *text;
    enum flame_kind kind; /* as first met */
};

/* Siblings are linked in the order of their names. A link of 0 leads nowhere. */
struct flame_node {
    uint32_t label;
    uint32_t first_child, next_sibling;
    uint64_t total;
} __attribute__((packed, aligned(4)));

struct flame {
    VEC(struct flame_node) nodes; /* the first is the root, and has no label */
    VEC(struct flame_label) labels;
    struct interner texts;
    const char *event_name; /* NULL if there are no samples */
    const char *unit;       /* what the totals count, in the singular */
};

/* Reads the session to its end. Of several events it takes the first, and notes that. */
void flame_build(struct flame *flame, struct session *session);
/* The same with ESCAPE_FOLDED applied to the labels, so that two which that makes equal are one. */
void flame_build_folded(struct flame *flame, struct session *session);
void flame_free(struct flame *flame);

#define flame_for_each_child(child, flame, node)                                      \
    for (const struct flame_node *child = &(flame)->nodes.items[(node)->first_child]; \
         (child) != (flame)->nodes.items; (child) = &(flame)->nodes.items[(child)->next_sibling])
