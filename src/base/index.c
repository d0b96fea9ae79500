#include "base/index.h"

#include <stdlib.h>

static void place(struct index *index, struct index_slot slot)
{
    size_t mask = index->capacity - 1;
    size_t at = slot.hash & mask;
    while (index->slots[at].number)
        at = (at + 1) & mask;
    index->slots[at] = slot;
}

static void grow(struct index *index)
{
    struct index old = *index;
    index->capacity = MAX(old.capacity * 2, 16);
    index->slots = xcalloc_table(index->capacity, sizeof *index->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].number)
            place(index, old.slots[i]);
    free(old.slots);
}

void index_add(struct index *index, uint64_t hash, uint32_t number)
{
    if (index->count++ * 5 >= index->capacity * 4)
        grow(index);
    place(index, (struct index_slot){.hash = (uint32_t)hash, .number = number});
}

void index_free(struct index *index)
{
    free(index->slots);
    *index = (struct index){0};
}
