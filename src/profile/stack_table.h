/* Gives each distinct stack one number. A stack is its caller's stack and one more item, so stacks
 * share all that they have in common, and a caller's number is always the lower.
 * Items count up from 0. 0 is the empty stack, and a zeroed table holds just that. */
#pragma once

#include "base/index.h"
#include "base/map.h"
#include "base/vec.h"

struct stack_node {
    uint32_t parent, item;
};

struct first_use {
    uint32_t parent, node;
};

/* A node that does not directly follow its parent is found by its item, if it is the first such
 * one, and only otherwise by a hash, which costs a wait for memory. */
struct stack_table {
    VEC(struct stack_node) nodes;
    VEC(struct first_use) first_uses; /* by item */
    struct index numbers;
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

/* Returns the stack's number, which is `unused` if it is new. */
static inline uint32_t stack_table_seek(struct stack_table *table, struct stack_node wanted,
                                        uint32_t unused)
{
    /* A new stack adds a run of nodes, and mostly is followed along that run again. */
    struct stack_search search = {table->nodes.items, wanted};
    uint32_t next = wanted.parent + 1;
    if (next == unused || is_wanted_stack(&search, next))
        return next;
    struct first_use *first = vec_slot(&table->first_uses, wanted.item);
    if (!first->node)
        *first = (struct first_use){wanted.parent, unused};
    if (first->parent == wanted.parent)
        return first->node;
    uint64_t hash = hash_u64(key_pair(wanted.parent, wanted.item));
    return index_find_or_add(&table->numbers, hash, is_wanted_stack, &search, unused);
}

static inline uint32_t stack_table_push(struct stack_table *table, uint32_t parent, uint32_t item)
{
    struct stack_node node = {parent, item};
    uint32_t unused = (uint32_t)MAX(table->nodes.count, 1);
    uint32_t stack = stack_table_seek(table, node, unused);
    if (stack == unused)
        *vec_slot(&table->nodes, unused) = node;
    return stack;
}

/* Appends a stack's items, innermost first. */
static inline void stack_table_list(const struct stack_table *table, uint32_t stack, u32_vec *items)
{
    for (; stack; stack = table->nodes.items[stack].parent)
        vec_push(items, table->nodes.items[stack].item);
}

/* Frees what only pushing needs. */
static inline void stack_table_seal(struct stack_table *table)
{
    vec_free(&table->first_uses);
    index_free(&table->numbers);
}

static inline void stack_table_free(struct stack_table *table)
{
    stack_table_seal(table);
    vec_free(&table->nodes);
}
