/* Gives each distinct stack one number. A stack is its caller's stack and one more item, so stacks
 * share all that they have in common, and a caller's number is always the lower.
 * 0 is the empty stack, and a zeroed table holds just that. */
#pragma once

#include "base/index.h"
#include "base/map.h"
#include "base/vec.h"

struct stack_node {
    uint32_t parent, item;
};

struct stack_table {
    VEC(struct stack_node) nodes;
    struct index numbers; /* of the nodes that do not directly follow their parent */
};

struct stack_search {
    const struct stack_node *nodes;
    struct stack_node wanted;
};

static inline bool is_wanted_stack(const void *context, uint32_t number)
{
    const struct stack_search *search = context;
    return search->nodes[number].parent == search->wanted.parent &&
           search->nodes[number].item == search->wanted.item;
}

/* A new stack adds a run of nodes, and mostly is followed along that run again. */
static inline uint32_t stack_table_push(struct stack_table *table, uint32_t parent, uint32_t item)
{
    uint32_t count = (uint32_t)MAX(table->nodes.count, 1);
    uint32_t next = parent + 1;
    if (next < count) {
        struct stack_search search = {table->nodes.items, {parent, item}};
        if (is_wanted_stack(&search, next))
            return next;
        uint64_t hash = hash_u64(key_pair(parent, item));
        uint32_t known = index_find(&table->numbers, hash, is_wanted_stack, &search);
        if (known)
            return known;
        index_add(&table->numbers, hash, count);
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
    index_free(&table->numbers);
}
