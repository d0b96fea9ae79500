/* Counts the samples that a view shows badly, and finds the binary and the reason behind each.
 * A sample is flawed if its stack is cut, or else if the function that it fell in has no name.
 * A zeroed one is ready. */
#pragma once

#include "symbols/symbols.h"
#include "unwind/stack.h"

/* How a stack ends, and the binary that it ends in, which is charged with a cut. */
struct stack_cut {
    enum stack_end end;
    struct binary *binary;
};

struct binary_quality {
    struct binary *binary; /* NULL for addresses in none */
    uint64_t samples;      /* that fell in it */
    uint64_t cuts[STACK_END_COUNT];
    struct map uncut; /* by place: one more than the samples that fell there and are not cut */
    uint64_t unnamed; /* known after quality_judge() */
};

struct place_change {
    size_t entry;
    uint64_t place, change;
};

struct quality {
    VEC(struct binary_quality) by_binary; /* by id plus one */
    uint64_t samples;
    /* Each change to a count by place is a wait for memory. Made together, their waits overlap. */
    struct place_change pending[64];
    size_t pending_count;
};

void quality_add(struct quality *quality, const struct location *ip, uint64_t count);
/* For samples that were added already. A whole stack changes nothing. */
void quality_add_cut(struct quality *quality, const struct location *ip, struct stack_cut cut,
                     uint64_t count);
/* Counts the samples without a name, among those whose names have been looked up. Nothing can be
 * added afterwards. Returns all that are flawed. */
uint64_t quality_judge(struct quality *quality, const struct symbols *symbols);
/* After judging: puts the worst binaries first. */
void quality_sort(struct quality *quality);
/* Judges, and warns in one line if too many are flawed. */
void quality_note(struct quality *quality, const struct symbols *symbols,
                  const struct notes *notes);
void quality_free(struct quality *quality);

uint64_t binary_quality_cuts(const struct binary_quality *entry);
/* Why code in it has no names, and what to do about that. Takes NULL. */
const char *missing_name_explanation(const struct binary *binary);
