/* An address space: which binary lies behind each address. A zeroed one is empty.
 *
 * Mappings lie in short runs that never change. So a new mapping rewrites a run, not the space, and
 * a copy shares its runs with the original; the two must stay with one thread. */
#pragma once

#include "binaries/binary.h"

enum code_role {
    CODE_ORDINARY,
    CODE_INTERPRETER, /* the machine code that runs interpreted code */
    CODE_INTERPRETED,
};

struct mapping {
    uint64_t start, end;
    uint64_t offset; /* the place in the binary that `start` shows */
    struct binary *binary;
    enum code_role role;
};

struct mapping_run {
    uint32_t users, count;
    struct mapping items[]; /* at least one; ascending, and none overlaps */
};

struct run_entry {
    uint64_t start; /* of its first mapping */
    struct mapping_run *run;
};

struct address_space {
    uint32_t users; /* threads, as tasks.h counts them */
    VEC(struct run_entry) runs;
    uint64_t version;      /* set by tasks.h: two spaces of one version have the same mappings */
    size_t inherited_size; /* set by tasks.h: the bytes that were copied from the parent's */
};

/* Visits the mappings in ascending order. `break` does not end it. */
#define space_for_each(mapping, space)        \
    vec_for_each (each_entry, &(space)->runs) \
        vec_for_each (mapping, each_entry->run)

/* Replaces what it overlaps, as mmap does. A mapping without a binary only removes. */
void space_map(struct address_space *space, struct mapping mapping);
/* The lowest mapping that starts above `address`, or NULL. It is valid until the space changes. */
const struct mapping *space_next(const struct address_space *space, uint64_t address);
void space_copy(struct address_space *to, const struct address_space *from);
/* Also frees its memory. */
void space_clear(struct address_space *space);

/* The result is valid until the space changes. */
static inline const struct mapping *space_find(const struct address_space *space, uint64_t address)
{
    size_t rank = vec_rank(&space->runs, start, address);
    if (!rank)
        return NULL;
    const struct mapping_run *run = space->runs.items[rank - 1].run;
    const struct mapping *mapping = &run->items[vec_rank(run, start, address) - 1];
    return address < mapping->end ? mapping : NULL;
}

static inline bool mapping_holds(const struct mapping *mapping, uint64_t address)
{
    return mapping && address >= mapping->start && address < mapping->end;
}

static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}
