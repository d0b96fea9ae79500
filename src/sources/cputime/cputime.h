/* Makes a recording add up to the CPU time that the kernel counted. It follows the drained records,
 * and adds to them: samples of short tasks, and messages about the time that still has none
 * (perfdata/unsampled_log.h). One thread calls these, and it must not move once started. */
#pragma once

#include "measure/measurement.h"
#include "sources/cputime/clocks.h"

struct cputime {
    const struct measurement *measurement;
    const struct metadata *live;
    const struct event *event; /* the first that tells time; if NULL, tasks are only followed */
    struct ledger ledger;
    struct sweep sweep;
    struct fine_sampler fine;

    bool must_settle, has_usage;
    uint64_t updated_at, announced_at, last_ending, faded_at;
};

void cputime_start(struct cputime *cputime, const struct measurement *measurement,
                   const struct metadata *live, bool keeps_stack_space);
/* Takes the records of a drain, from `start` on. */
void cputime_follow(struct cputime *cputime, const byte_vec *records, size_t start);
/* Follows each drain, which began at that monotonic time, and appends to its round. */
void cputime_update(struct cputime *cputime, uint64_t drained_at, byte_vec *out);

/* When events have been switched, and before a rotation: call this, and drain until `must_settle`
 * is clear. The rounds then hold all that has been counted so far. */
void cputime_ask_to_settle(struct cputime *cputime);

/* To be called at `fine.alarm`. */
void cputime_turn_burst(struct cputime *cputime);

/* The processes that are running, besides the command. */
struct survivors {
    size_t count;
    char name[TASK_NAME_SIZE]; /* of one */
};

struct survivors cputime_survivors(const struct cputime *cputime);
void cputime_free(struct cputime *cputime);
