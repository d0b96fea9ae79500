/* Sets what the scheduler has counted against what the samples stand for, and logs the difference.
 *
 * A living thread has a balance of its own. What an ended one leaves goes to a pool. The surplus is
 * what is counted only for a whole process or its parent: each task's last moments and its exit. */
#pragma once

#include "sources/cputime/debt.h"
#include "sources/cputime/fine_sampler.h"
#include "sources/cputime/gaps.h"
#include "sources/cputime/pools.h"

struct ledger {
    const struct host *host;
    const struct fine_sampler *fine;
    uint64_t period;
    bool lacks_kernel;
    bool is_on;
    bool counts_processes; /* all their threads and children are measured */
    bool is_complete;      /* and have been since they started */

    struct task_table table;
    struct pools pools;
    struct unsampled_log_writer log;
    int64_t surplus, earlier_surplus;
    struct debt debt;
    uint64_t settled_at, lost_at;
    uint64_t lead_ns; /* of the clocks' readings over the drain, whose samples are yet to come */
    uint64_t recent_ns, recent_tails_ns; /* the caller lets these fade */
    gap_vec gaps;
};

/* The sample stands for `ns`. */
void ledger_add_sample(struct ledger *ledger, const struct sample *sample, uint64_t ns);
/* Takes a reading of a thread's clock. */
void ledger_credit(struct ledger *ledger, struct counted_task *task, uint64_t clock_ns,
                   uint64_t now);
/* Takes one of a process's. */
void ledger_credit_process(struct ledger *ledger, struct counted_process *process, uint64_t own_ns,
                           uint64_t reaped_ns);
/* For each task that has ended. */
void ledger_close(struct ledger *ledger, struct counted_task *task, byte_vec *out);

enum settlement {
    SETTLE_DUE,  /* what is sure by now */
    SETTLE_ALL,  /* and what might yet have got samples */
    SETTLE_LAST, /* and what is too little for any one thread */
};

/* To follow a reading of all clocks. */
void ledger_settle(struct ledger *ledger, enum settlement settlement, uint64_t now, byte_vec *out);
void ledger_free(struct ledger *ledger);
