/* An address space: which binary lies behind each address. A zeroed one is empty. */
#pragma once

#include "binaries/binary.h"

struct mapping {
    uint64_t start, end;
    uint64_t offset; /* the place in the binary that `start` shows */
    struct binary *binary;
};

struct address_space {
    uint32_t users; /* threads, as tasks.h counts them */
    struct {
        struct mapping *items; /* ascending, and none overlaps */
        size_t count;
    } mappings;
    size_t room_below, room_above;
    uint64_t version; /* set by tasks.h: two spaces of one version have the same mappings */
};

/* Replaces what it overlaps, as mmap does. A mapping without a binary only removes. */
void space_map(struct address_space *space, struct mapping mapping);
void space_copy(struct address_space *to, const struct address_space *from);
/* Also frees its memory. */
void space_clear(struct address_space *space);

/* The result is valid until the space changes. */
static inline const struct mapping *space_find(const struct address_space *space, uint64_t address)
{
    size_t rank = vec_rank(&space->mappings, start, address);
    return rank && address < space->mappings.items[rank - 1].end ? &space->mappings.items[rank - 1]
                                                                 : NULL;
}

static inline bool mapping_holds(const struct mapping *mapping, uint64_t address)
{
    return mapping && address >= mapping->start && address < mapping->end;
}

static inline uint64_t mapping_offset(const struct mapping *mapping, uint64_t address)
{
    return address - mapping->start + mapping->offset;
}
