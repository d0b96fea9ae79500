/* Turns records as stored into records as meant: in time order, with each deferred callchain
 * joined to its samples, and with a sample for each counter that a sample read. */
#pragma once

#include "perfdata/framer.h"
#include "perfdata/spill.h"

struct sequencer {
    const struct metadata *metadata;
    bool as_stored;      /* does none of the three */
    bool ignores_rounds; /* for streams that ran side by side */
    bool ended;

    struct order order;
    struct spill spill;
    held_vec ready;
    size_t next;

    struct held_record lent; /* the one behind `record` */
    struct record record;

    size_t searched;            /* how far `ready` was searched for deferred callchains */
    struct map deferred_chains; /* cookie -> header */
    u64_vec joined_chain;

    const struct recorded_event *reading_event;
    size_t next_counter, counter_count;
    struct map counter_values; /* id and thread -> last value + 1 */
};

/* 0 for a record that keeps its place. Without times on maps and names, sorting the samples would
 * only part them from those. */
static inline uint64_t time_in_sequence(const struct record *record)
{
    bool has_time =
        record->event && record->event->attr.sample_id_all && record->sample.time != UINT64_MAX;
    return has_time ? record->sample.time : 0;
}

/* Takes that time, or with `as_stored` the record's offset. Copies the record unless it `lasts` as
 * long as the sequencer. */
void sequencer_add(struct sequencer *sequencer, struct held_record held, bool lasts);
/* Those without an owner last. */
void sequencer_add_all(struct sequencer *sequencer, const held_vec *records);
void sequencer_end(struct sequencer *sequencer);
/* Returns NULL if it needs more. The record is valid until the next call. */
const struct record *sequencer_next(struct sequencer *sequencer);
void sequencer_free(struct sequencer *sequencer);
