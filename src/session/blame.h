/* Gives each sample the waiting that its thread caused meanwhile, from a recording's blame logs.
 * A zeroed ledger is empty. */
#pragma once

#include "perfdata/blame_log.h"
#include "session/frames.h"
#include "session/sample.h"

/* The labels that stand for the causes of waits, such as [mutex queue_lock]. A zeroed one is empty.
 */
struct cause_labels {
    struct interner texts;
    VEC(const struct frame_label *) by_text;
    byte_vec scratch;
};

/* Equal causes have one label, which lasts as long as the set. */
const struct frame_label *cause_label(struct cause_labels *labels, struct wait_cause cause);
void cause_labels_free(struct cause_labels *labels);

struct blame {
    const struct frame_label *cause; /* what the others waited for */
    bool is_holder_unknown;          /* and so the sample is only that of a waiter */
    uint64_t waiting;                /* in microseconds */
};

typedef VEC(struct blame) blame_vec;

struct blame_ledger {
    const struct origin *origin; /* whose logs it has */
    VEC(struct pending_blame) entries;
    struct map threads;
    bool is_damaged;
};

/* Replaces the content of `blames`. Takes each thread's samples in time order. */
void blame_ledger_find(struct blame_ledger *ledger, struct cause_labels *labels,
                       const struct resolved_sample *sample, blame_vec *blames);
void blame_ledger_free(struct blame_ledger *ledger);
