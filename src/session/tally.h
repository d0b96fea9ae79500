/* Counts what a recording lacks, so that no view of it is quietly wrong. A zeroed one is ready. */
#pragma once

#include "base/error.h"
#include "perfdata/framer.h"
#include "unwind/stack_end.h"

struct tally {
    uint64_t samples;
    /* A tool repeats at the end, by event, what the kernel reported as it went. */
    uint64_t lost_from_rings, lost_by_event;
    uint64_t throttles;
    uint64_t stacks[STACK_END_COUNT];
};

void tally_record(struct tally *tally, const struct record *record);
uint64_t tally_lost(const struct tally *tally);
uint64_t tally_stacks(const struct tally *tally);
/* Whether so many flawed samples could change a conclusion. */
bool is_notable_share(uint64_t flawed, uint64_t all);
/* Warnings about samples that are missing, each with its remedy. */
void tally_note(const struct tally *tally, const struct notes *notes);
/* One line about cut stacks, for a recorder. A view has session/quality.h. */
void tally_note_cuts(const struct tally *tally, const struct notes *notes);
