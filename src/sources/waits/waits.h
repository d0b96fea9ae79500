/* Turns context switches, and the stacks and causes that were seen at or after them, into a sample
 * for each wait (perfdata/wait.h). A wait whose stack was not seen, or is in doubt, gets none.
 * A zeroed one is ready, once `names.tasks` is set. */
#pragma once

#include "sources/waits/cause_names.h"

struct waiter {
    struct sample sample; /* of its last switch: who, where and when */
    bool is_waiting, was_preempted;
    bool was_woken; /* and counts as preempted since a look found that out */

    bool has_stack;
    uint16_t misc;
    uint64_t ip, losses;
    u64_vec chain;

    struct seen_cause cause; /* its reason is unknown unless a look has caught this wait */
};

struct wait_end {
    struct record *record;
    const struct waiter *waiter;
    bool has_woken; /* and it was not only the measuring that ended */
};

typedef void wait_handler(void *context, const struct wait_end *end);

struct waits {
    struct map threads; /* of struct waiter */
    struct cause_names names;
    byte_vec details;
    uint64_t losses;   /* how often the rings have overflowed */
    uint64_t ended_at; /* when a thread last did */
    bool is_paused;
};

/* These take records in time order: the wait event's switches, findings and unwound samples, and
 * all others. */
void waits_add(struct waits *waits, const struct record *record, wait_handler *emit, void *context);
void waits_notice(struct waits *waits, const struct record *record);
/* What it waits for, as far as that is known by now. */
struct named_cause waits_cause_of(struct waits *waits, const struct waiter *waiter);
void waits_free(struct waits *waits);

/* NULL for a thread that has not switched yet. */
static inline struct waiter *waits_find(const struct waits *waits, pid_t tid)
{
    return map_get(&waits->threads, (uint32_t)tid).pointer;
}

static inline bool waiter_sleeps(const struct waiter *waiter)
{
    return waiter && waiter->is_waiting && !waiter->was_preempted;
}

static inline uint64_t waiter_stack_hash(const struct waiter *waiter)
{
    return hash_bytes(waiter->chain.items, waiter->chain.count * sizeof *waiter->chain.items);
}
