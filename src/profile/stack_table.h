/* Gives each distinct stack one number. A stack is its caller's stack and one more item, so stacks
 * share all that they have in common, and a caller's number is always the lower.
 * 0 is the empty stack, and a zeroed table holds just that. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct stack_node {
    uint32_t parent, item;
};

struct stack_table {
    VEC(struct stack_node) nodes;
    struct map numbers; /* of the nodes that do not directly follow their parent */
};

/* A new stack adds a run of nodes, and mostly is followed along that run again. */
static inline uint32_t stack_table_push(struct stack_table *table, uint32_t parent, uint32_t item)
{
    uint32_t count = (uint32_t)MAX(table->nodes.count, 1);
    uint32_t next = parent + 1;
    if (next < count) {
        if (table->nodes.items[next].parent == parent && table->nodes.items[next].item == item)
            return next;
        uint32_t known = (uint32_t)map_get(&table->numbers, key_pair(parent, item)).number;
        if (known)
            return known;
        map_put_number(&table->numbers, key_pair(parent, item), count);
    }
    *vec_slot(&table->nodes, count) = (struct stack_node){parent, item};
    return count;
}

/* Appends a stack's items, innermost first. */
static inline void stack_table_list(const struct stack_table *table, uint32_t stack, u32_vec *items)
{
    for (; stack; stack = table->nodes.items[stack].parent)
        vec_push(items, table->nodes.items[stack].item);
}

static inline void stack_table_free(struct stack_table *table)
{
    vec_free(&table->nodes);
    map_free(&table->numbers);
}
