#include "perfdata/sequencer.h"

#include "perfdata/extension.h"

/* A thread that never leaves the kernel never sends its callchain. */
#define DEFERRED_WAIT_LIMIT 200000

void sequencer_add(struct sequencer *sequencer, struct held_record held, bool lasts)
{
    const struct perf_event_header *header = held.header;
    held.owner = NULL;
    if (!lasts)
        spill_keep(&sequencer->spill, &held);

    if (sequencer->as_stored) {
        vec_push(&sequencer->ready, held);
        return;
    }
    if (held.time) {
        order_add(&sequencer->order, held);
        return;
    }
    if (header->type == RECORD_FINISHED_ROUND && !sequencer->ignores_rounds) {
        order_end_round(&sequencer->order, &sequencer->ready);
    } else if (is_run_start(header)) {
        /* An appended run's clock may have started afresh. */
        order_release_all(&sequencer->order, &sequencer->ready);
    }
    vec_push(&sequencer->ready, held);
}

void sequencer_add_all(struct sequencer *sequencer, const held_vec *records)
{
    vec_for_each (held, records) {
        if (held->time && !held->owner && !sequencer->as_stored)
            order_add(&sequencer->order, *held);
        else
            sequencer_add(sequencer, *held, !held->owner);
    }
}

void sequencer_end(struct sequencer *sequencer)
{
    order_release_all(&sequencer->order, &sequencer->ready);
    sequencer->ended = true;
}

static bool is_deferred(const struct record *record)
{
    struct words chain = record->sample.chain;
    return chain.count >= 2 && chain.items[chain.count - 2] == CONTEXT_USER_DEFERRED;
}

static const struct perf_event_header *find_deferred(struct sequencer *sequencer, uint64_t cookie)
{
    sequencer->searched = MAX(sequencer->searched, sequencer->next);
    for (; sequencer->searched < sequencer->ready.count; sequencer->searched++) {
        const struct perf_event_header *header = sequencer->ready.items[sequencer->searched].header;
        union sideband body;
        if (header->type == RECORD_CALLCHAIN_DEFERRED && sideband_decode(header, &body))
            map_put_pointer(&sequencer->deferred_chains, body.deferred.cookie, header);
    }
    return map_get(&sequencer->deferred_chains, cookie).pointer;
}

/* Returns false if the user's part of the chain may yet come. */
static bool join_deferred(struct sequencer *sequencer, struct record *record)
{
    struct words *chain = &record->sample.chain;
    const struct perf_event_header *rest = find_deferred(sequencer, chain->items[chain->count - 1]);
    if (!rest && !sequencer->ended &&
        sequencer->ready.count - sequencer->next < DEFERRED_WAIT_LIMIT)
        return false;

    u64_vec *joined = &sequencer->joined_chain;
    union sideband body;
    joined->count = 0;
    vec_append(joined, chain->items, chain->count - 2);
    if (rest && sideband_decode(rest, &body)) {
        vec_push(joined, PERF_CONTEXT_USER);
        vec_append(joined, body.deferred.chain.items, body.deferred.chain.count);
    }
    *chain = (struct words){.items = joined->items, .count = joined->count};
    record->digest = 0;
    return true;
}

/* Makes the current sample that of the next counter that rose, with the rise as its period. */
static bool advance_to_risen_counter(struct sequencer *sequencer)
{
    struct record *record = &sequencer->record;
    while (sequencer->next_counter < sequencer->counter_count) {
        const struct perf_event_attr *attr = &sequencer->reading_event->attr;
        struct counter_value counter =
            sample_counter(attr, &record->sample, sequencer->next_counter++);
        const struct recorded_event *event = metadata_event_by_id(sequencer->metadata, counter.id);
        /* An inherited counter has a value for each thread. */
        uint64_t key = counter.id ^ (attr->inherit ? (uint64_t)record->sample.tid << 40 : 0);
        uint64_t before = map_get(&sequencer->counter_values, key).number;
        uint64_t rise = counter.value - (before ? before - 1 : 0);
        if (!event || !rise || counter.value == UINT64_MAX)
            continue;
        map_put_number(&sequencer->counter_values, key, counter.value + 1);
        record->event = event;
        record->sample.id = counter.id;
        record->sample.period = rise;
        return true;
    }
    return false;
}

static bool reads_counters(const struct record *record)
{
    return record->sample.counters.count && record->event->attr.read_format & PERF_FORMAT_ID;
}

static void compact(struct sequencer *sequencer)
{
    held_vec *ready = &sequencer->ready;
    if (!sequencer->next || sequencer->next < ready->count / 2)
        return;
    ready->count -= sequencer->next;
    memmove(ready->items, ready->items + sequencer->next, ready->count * sizeof *ready->items);
    sequencer->searched -= MIN(sequencer->searched, sequencer->next);
    sequencer->next = 0;
}

static void drop_lent(struct sequencer *sequencer)
{
    spill_drop(&sequencer->spill, &sequencer->lent);
    sequencer->lent.owner = NULL;
}

const struct record *sequencer_next(struct sequencer *sequencer)
{
    struct record *record = &sequencer->record;
    while (!advance_to_risen_counter(sequencer)) {
        drop_lent(sequencer);
        if (sequencer->next == sequencer->ready.count) {
            compact(sequencer);
            return NULL;
        }
        struct held_record held = sequencer->ready.items[sequencer->next];
        /* A record has left the cache again by the time that its turn comes. */
        const struct held_record *coming = vec_ahead(&sequencer->ready, sequencer->next);
        record_fetch(coming->header);
        record->digest = held.digest;
        record->coming_digest = coming->digest;
        /* It was sound when added, but a pipe may have listed another event since. */
        bool sound = record_decode_alike(held.header, record) ||
                     record_decode(sequencer->metadata, held.header, record);
        bool refine = sound && !sequencer->as_stored && held.header->type == PERF_RECORD_SAMPLE;
        if (refine && is_deferred(record) && !join_deferred(sequencer, record)) {
            compact(sequencer);
            return NULL;
        }
        if (sound && held.header->type == RECORD_CALLCHAIN_DEFERRED)
            map_remove(&sequencer->deferred_chains, record->body.deferred.cookie);

        sequencer->lent = held;
        sequencer->next++;
        record->offset = sequencer->as_stored ? held.time : 0;
        if (!sound)
            continue;
        if (!refine || !reads_counters(record))
            break;
        sequencer->reading_event = record->event;
        sequencer->next_counter = 0;
        sequencer->counter_count = sample_counter_count(&record->event->attr, &record->sample);
    }
    return record;
}

void sequencer_free(struct sequencer *sequencer)
{
    sequencer_end(sequencer);
    drop_lent(sequencer);
    for (size_t i = sequencer->next; i < sequencer->ready.count; i++)
        spill_drop(&sequencer->spill, &sequencer->ready.items[i]);
    spill_free(&sequencer->spill);
    order_free(&sequencer->order);
    vec_free(&sequencer->ready);
    map_free(&sequencer->deferred_chains);
    vec_free(&sequencer->joined_chain);
    map_free(&sequencer->counter_values);
}
