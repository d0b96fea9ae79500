#include "session/unsampled.h"

#include "session/weights.h"

/* A few bytes can stand for any number of samples, so their parts are limited: for each span, and
 * for all together to one for each byte, with some to spare. */
#define MOST_PARTS 1024
#define SPARE_PARTS (256 * KIB)

static void swap_spans(struct pending_span *one, struct pending_span *other)
{
    struct pending_span kept = *one;
    *one = *other;
    *other = kept;
}

static void push(struct unsampled *unsampled, struct pending_span span)
{
    vec_push(&unsampled->heap, span);
    struct pending_span *heap = unsampled->heap.items;
    for (size_t i = unsampled->heap.count - 1; i && heap[i].time < heap[(i - 1) / 2].time;
         i = (i - 1) / 2)
        swap_spans(&heap[i], &heap[(i - 1) / 2]);
}

static void sink_first(struct unsampled *unsampled)
{
    struct pending_span *heap = unsampled->heap.items;
    for (size_t i = 0, child; (child = 2 * i + 1) < unsampled->heap.count; i = child) {
        child += child + 1 < unsampled->heap.count && heap[child + 1].time < heap[child].time;
        if (heap[i].time <= heap[child].time)
            break;
        swap_spans(&heap[i], &heap[child]);
    }
}

void unsampled_add(struct unsampled *unsampled, struct sample_source *source, struct bytes message)
{
    struct unsampled_log_reader log = unsampled_log_open(message);
    if (log.event >= source->metadata->events.count)
        cursor_fail(&log.cursor);
    unsampled->bytes += message.size;
    tally_unsampled(&source->tally, message);
    for (const struct unsampled_span *span; (span = unsampled_log_next(&log));) {
        uint64_t parts = MIN(span->count, MOST_PARTS);
        if (unsampled->parts + parts > unsampled->bytes + SPARE_PARTS)
            parts = 1;
        unsampled->parts += parts;
        uint64_t step = (span->end - span->start) / parts;
        push(unsampled, (struct pending_span){.time = span->start + step / 2,
                                              .step = step,
                                              .count = span->count,
                                              .parts = parts,
                                              .period = log.period,
                                              .name = intern_text(&source->tasks.names, span->name),
                                              .pid = span->pid,
                                              .tid = span->tid,
                                              .event = (uint32_t)log.event,
                                              .cause = span->cause});
    }
    unsampled->is_damaged |= log.cursor.failed;
}

void unsampled_note_sample(struct unsampled *unsampled, const struct record *record)
{
    struct period_sum *sum = vec_slot(&unsampled->sums, record->event->index);
    sum->period += record->sample.period;
    sum->samples++;
    unsampled->latest = record->sample.time;
}

/* Cycles are taken to pass as they have in the samples so far. */
static uint64_t period_of(struct unsampled *unsampled, const struct recorded_event *event,
                          uint64_t ns)
{
    const struct period_sum *sum = vec_slot(&unsampled->sums, event->index);
    return event_counts_nanoseconds(event) || !sum->samples ? ns : sum->period / sum->samples;
}

void unsampled_take(struct unsampled *unsampled, struct sample_source *source,
                    struct resolved_sample *sample)
{
    struct pending_span *span = unsampled->heap.items;
    const struct recorded_event *event = source->metadata->events.items[span->event];
    uint64_t count = span->count / span->parts;
    uint64_t period = period_of(unsampled, event, span->period);
    /* From a pipe, a span may come after the samples that followed it. */
    uint64_t time = MAX(span->time, unsampled->latest);
    unsampled->latest = time;
    unsampled->thread =
        (struct thread){.pid = span->pid, .tid = span->tid, .name = span->name, .has_name = true};
    unsampled->label = span->cause == UNSAMPLED_KERNEL ? &label_kernel : &label_unsampled;
    regions_load(&source->regions, source->metadata);
    *sample = (struct resolved_sample){
        .event = event,
        .thread = &unsampled->thread,
        .region = regions_find(&source->regions, span->pid, span->tid, span->time),
        .cpu = -1,
        .begin = time,
        .end = time,
        .values = {[VALUE_SAMPLES] = count,
                   [VALUE_PERIOD] = count * period,
                   [VALUE_TIME] = count * event_microseconds(event, period)},
    };

    span->time += span->step;
    span->count -= count;
    if (!--span->parts)
        *span = unsampled->heap.items[--unsampled->heap.count];
    sink_first(unsampled);
}

void unsampled_free(struct unsampled *unsampled)
{
    vec_free(&unsampled->heap);
    vec_free(&unsampled->sums);
}
