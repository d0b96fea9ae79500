/* Finds the binary and the reason behind each sample that a view shows badly: one whose stack is
 * truncated, or whose function has no name. A zeroed one is ready. */
#pragma once

#include "session/frames.h"
#include "unwind/stack_end.h"

/* How a stack ends, and the binary that it ends in, which is charged with a truncation. */
struct truncation {
    enum stack_end end;
    struct binary *binary;
};

struct binary_quality {
    struct binary *binary; /* NULL for addresses in none */
    uint64_t samples;      /* that fell in it */
    uint64_t truncated[STACK_END_COUNT];
    uint64_t unnamed;
};

struct sampled_place {
    struct frame leaf;
    uint64_t samples;
};

struct quality {
    VEC(struct binary_quality) by_binary; /* by id plus one */
    uint64_t samples;
    VEC(struct sampled_place) unchecked; /* waiting for their names */
};

void quality_add(struct quality *quality, const struct frame *leaf, struct truncation truncation,
                 uint64_t count);
/* Counts the samples without a name, among those that were added since the last check and whose
 * names have been looked up. */
void quality_check_names(struct quality *quality, const struct symbols *symbols);
/* Checks the rest. Nothing can be added afterwards. */
void quality_judge(struct quality *quality, const struct symbols *symbols);
/* After judging: puts the worst binaries first. */
void quality_sort(struct quality *quality);
/* Judges, and warns in one line if too many have no name. */
void quality_note(struct quality *quality, const struct symbols *symbols,
                  const struct notes *notes);
void quality_free(struct quality *quality);

uint64_t binary_quality_truncated(const struct binary_quality *entry);
/* Why code in it has no names, and what to do about that. Takes NULL. */
const char *missing_name_explanation(const struct binary *binary);
