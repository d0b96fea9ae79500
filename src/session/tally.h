/* The one account of a recording's quality. The recorder and every reader keep it from the same
 * records, so they give the same figures and warnings. A zeroed one is ready. */
#pragma once

#include "base/error.h"
#include "perfdata/framer.h"
#include "unwind/stack_end.h"

struct tally {
    uint64_t samples;
    uint64_t first_time, last_time; /* that they cover, with the time that has no sample */
    /* A tool repeats at the end, by event, what the kernel reported as it went. */
    uint64_t lost_from_rings, lost_by_event;
    uint64_t throttles;
    uint64_t stacks[STACK_END_COUNT];
    /* Nothing tells whether a chain of frame pointers is whole, so it only counts as such. */
    bool has_unchecked_stacks;
    /* The microseconds of all running and waiting, and of the waits without a stack. */
    uint64_t time, unattributed_time;
};

/* Takes records as they are stored. It cannot tell how a stack of raw bytes ends, so whoever
 * unwinds one adds to `stacks`. */
void tally_record(struct tally *tally, const struct record *record, bool has_truncation_marks);
/* Takes a message of perfdata/unsampled_log.h, for that time is part of the whole. */
void tally_unsampled(struct tally *tally, struct bytes message);
uint64_t tally_lost(const struct tally *tally);
/* In percent of all stacks, rounded to a tenth. */
double tally_truncated(const struct tally *tally);

/* "99.8% whole stacks, 0 lost" */
struct tally_text {
    char text[64];
};

struct tally_text tally_summary(const struct tally *tally);
/* Warns of what is missing, each time with the remedy. */
void tally_note(const struct tally *tally, const struct notes *notes);

/* Whether so many flawed samples could change a conclusion. */
bool is_notable_share(uint64_t flawed, uint64_t all);
