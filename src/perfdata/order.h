/* Puts records from several rings into time order.
 *
 * A round is one visit to every ring. No record that arrives after a round can be older than all
 * that was seen up to the round before it, so those can be let go. Equal times keep their order.
 * A zeroed order is ready. */
#pragma once

#include "records/record.h"

struct held_record {
    uint64_t time;
    const struct perf_event_header *header;
    void *owner; /* for the caller, to know whose memory it is */
    uint32_t digest;
};

typedef VEC(struct held_record) held_vec;

struct order {
    held_vec waiting, spare;
    uint64_t latest;
    uint64_t latest_at_last_round;
};

static inline void order_add(struct order *order, struct held_record record)
{
    order->latest = MAX(order->latest, record.time);
    vec_push(&order->waiting, record);
}

/* These append what they release to `ready`. */
void order_end_round(struct order *order, held_vec *ready);
void order_release_all(struct order *order, held_vec *ready);
void order_free(struct order *order);
