#include "sources/waits/estimator.h"

#include "base/clock.h"
#include "perfdata/wait.h"

/* A longer wait is not missed by chance, and no look stands for more than this. */
#define LONGEST_ESTIMATE (32 * NS_PER_MS)
/* Waits of one place tend to be of one length, so a band of lengths is narrow. It is widened only
 * until it has enough time for several looks to fall into. */
#define ENOUGH_LOOKS 8
#define NARROWEST_BAND 1.25
#define WIDEST_BAND 4

struct short_wait {
    size_t offset; /* of its record */
    int32_t tid;
    bool is_caught;
    uint64_t length;
    uint64_t period; /* to be stored; 0 leaves it out */
};

struct wait_estimator wait_estimator_of(const struct metadata *stored)
{
    return (struct wait_estimator){.stored = stored};
}

void wait_estimator_add(struct wait_estimator *estimator, struct bytes records)
{
    for (size_t at = 0; at < records.size;) {
        const struct perf_event_header *header = (const void *)(records.data + at);
        struct record record;
        /* Looks cannot see a preempted thread, so they say nothing about those waits. */
        if (header->type == PERF_RECORD_SAMPLE && !(header->misc & WAIT_MISC_PREEMPTED) &&
            record_decode(estimator->stored, header, &record) && event_is_wait(record.event) &&
            record.sample.period < LONGEST_ESTIMATE)
            vec_push(&estimator->waits, (struct short_wait){.offset = estimator->records.count + at,
                                                            .tid = record.sample.tid,
                                                            .is_caught = record.sample.ip,
                                                            .length = record.sample.period,
                                                            .period = record.sample.period});
        at += header->size;
    }
    vec_append(&estimator->records, records.data, records.size);
}

static int by_thread_and_length(const void *one, const void *other)
{
    const struct short_wait *a = one;
    const struct short_wait *b = other;
    return COMPARE(a->tid, b->tid) ?: COMPARE(a->length, b->length);
}

static int by_offset(const void *one, const void *other)
{
    return COMPARE(((const struct short_wait *)one)->offset,
                   ((const struct short_wait *)other)->offset);
}

static uint64_t time_for_each_look(const struct wait_estimator *estimator)
{
    uint64_t time = 0;
    uint64_t looks = 0;
    vec_for_each (wait, &estimator->waits) {
        time += wait->length;
        looks += wait->is_caught;
    }
    return time / MAX(looks, 1);
}

/* Only lengths decide this. To ask which waits were caught would favour the frequent ones. */
static struct short_wait *end_of_band(struct short_wait *first, const struct short_wait *end,
                                      uint64_t enough_time)
{
    struct short_wait *wait = first;
    for (uint64_t time = 0; wait < end && wait->tid == first->tid; time += wait++->length)
        if ((double)wait->length >
            (double)first->length * (time < enough_time ? WIDEST_BAND : NARROWEST_BAND))
            break;
    return wait;
}

/* With a look every T, a wait shorter than T is caught with a chance of length / T, and so stands
 * for T. A longer one stands only for itself. The total tells T: the shortest caught waits are all
 * raised to one period, until the missed time is used up. */
static void weigh_band(struct short_wait *first, struct short_wait *end)
{
    uint64_t time = 0;
    for (const struct short_wait *wait = first; wait < end; wait++)
        time += wait->is_caught ? 0 : wait->length;
    uint64_t raised = 0;
    for (const struct short_wait *wait = first; wait < end; wait++) {
        if (wait->is_caught && (!raised || wait->length < time / raised)) {
            time += wait->length;
            raised++;
        }
    }
    if (!raised || time / raised > LONGEST_ESTIMATE)
        return;
    for (struct short_wait *wait = first; wait < end; wait++) {
        if (!wait->is_caught) {
            wait->period = 0;
        } else if (raised) {
            wait->period = time / raised--;
            time -= wait->period;
        }
    }
}

static void put_wait(struct wait_estimator *estimator, const struct perf_event_header *header,
                     const struct short_wait *wait, byte_vec *out)
{
    struct record record;
    if (wait->period && record_decode(estimator->stored, header, &record)) {
        record.sample.period = wait->period;
        sample_encode(&record.event->attr, &record.sample, out);
    }
}

byte_vec wait_estimator_take(struct wait_estimator *estimator)
{
    byte_vec out = {0};
    if (!estimator->records.count)
        return out;
    uint64_t enough_time = ENOUGH_LOOKS * time_for_each_look(estimator);
    vec_sort(&estimator->waits, by_thread_and_length);
    for (size_t i = 0; i < estimator->waits.count;) {
        struct short_wait *all = estimator->waits.items;
        struct short_wait *end = end_of_band(all + i, all + estimator->waits.count, enough_time);
        weigh_band(all + i, end);
        i = (size_t)(end - all);
    }
    vec_sort(&estimator->waits, by_offset);

    const uint8_t *records = estimator->records.items;
    size_t copied = 0;
    vec_for_each (wait, &estimator->waits) {
        const struct perf_event_header *header = (const void *)(records + wait->offset);
        vec_append(&out, records + copied, wait->offset - copied);
        put_wait(estimator, header, wait, &out);
        copied = wait->offset + header->size;
    }
    vec_append(&out, records + copied, estimator->records.count - copied);
    estimator->records.count = estimator->waits.count = 0;
    return out;
}

void wait_estimator_free(struct wait_estimator *estimator)
{
    vec_free(&estimator->records);
    vec_free(&estimator->waits);
}
