#include "session/heap.h"

#include "perfdata/feature.h"
#include "session/heap_peak.h"

#include <math.h>

#define Z_95 1.96

static void add_change(struct heap *heap, const struct heap_step *step)
{
    uint64_t number = map_get(&heap->numbers, step->id).number;
    if (step->kind == HEAP_ALLOCATED ? number : !number)
        return;
    if (!number) {
        vec_push(&heap->blocks,
                 (struct heap_block){.chance = step->size < step->bytes
                                                   ? (float)step->size / (float)step->bytes
                                                   : 1});
        map_put_number(&heap->numbers, step->id, number = heap->blocks.count);
    }
    vec_push(&heap->changes, (struct heap_change){.time = step->time,
                                                  .bytes = step->bytes,
                                                  .block = (uint32_t)number - 1,
                                                  .kind = step->kind,
                                                  .place = heap->changes.count});
}

/* Returns the times at which the file begins and ends, if it is a part of a longer recording. */
static struct time_range read_logs(struct heap *heap, const struct metadata *metadata)
{
    struct time_range file = {.first = 0, .last = UINT64_MAX};
    vec_for_each (message, &metadata->heap_logs) {
        struct heap_log_reader log = heap_log_over(*message);
        for (const struct heap_step *step; (step = heap_log_next(&log));) {
            if (step->kind == HEAP_FILE_BEGINS)
                file.first = step->time;
            else if (step->kind == HEAP_FILE_ENDS)
                file.last = step->time;
            else if (step->kind == HEAP_RESIDENT)
                vec_push(&heap->resident,
                         (struct resident_size){.time = step->time, .bytes = step->bytes});
            else
                add_change(heap, step);
        }
        heap->is_damaged |= log.cursor.failed;
    }
    return file;
}

static int compare_changes(const void *left, const void *right)
{
    const struct heap_change *a = left;
    const struct heap_change *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->place, b->place);
}

/* Nothing happens before the file begins, or to a block before it is allocated. */
static void put_in_order(struct heap *heap, uint64_t first, const time_ranges *times)
{
    vec_for_each (change, &heap->changes) {
        struct heap_block *block = &heap->blocks.items[change->block];
        change->time = MAX(change->time, MAX(first, block->allocated_at));
        if (change->kind == HEAP_ALLOCATED) {
            block->allocated_at = change->time;
            block->is_chosen = time_ranges_contain(times, change->time);
        }
    }
    vec_sort(&heap->changes, compare_changes);
}

static uint64_t last_sample_time(const struct heap *heap, const struct metadata *metadata)
{
    struct cursor stored = feature_cursor(metadata, FEATURE_SAMPLE_TIME);
    cursor_u64(&stored);
    return cursor_u64(&stored) ?: heap->last_time;
}

void heap_load(struct heap *heap, const struct origin *origin, const time_ranges *times)
{
    struct heap earlier = *heap;
    *heap = (struct heap){.origin = origin, .is_damaged = earlier.is_damaged};
    heap_free(&earlier);
    struct time_range file = read_logs(heap, origin->metadata);
    put_in_order(heap, file.first, times);
    if (!heap->changes.count)
        return;
    heap->first_time = heap->changes.items->time;
    heap->last_time = file.last == UINT64_MAX ? vec_last(&heap->changes).time : file.last;

    /* A share such as 50%-100% ends with the last sample, and means the end of the run. */
    bool ends_early =
        times->count && vec_last(times).last < last_sample_time(heap, origin->metadata);
    if (ends_early)
        heap->last_time = MIN(heap->last_time, vec_last(times).last);
    heap->counts_abandoned = !ends_early && file.last == UINT64_MAX;
    heap->changes.count = vec_rank(&heap->changes, time, heap->last_time);

    heap_find_peak(heap);
    heap_replay(heap, heap->changes.count, heap->counts_abandoned);
}

uint32_t heap_block_number(const struct heap *heap, const struct resolved_sample *sample)
{
    return (uint32_t)map_get(&heap->numbers, sample->record->sample.address).number;
}

/* A sample stands for a fraction of allocations too. Rounding up as often as that fraction says
 * keeps a sum unbiased, and going by the id gives the same count at each reading. */
uint64_t heap_objects(const struct resolved_sample *sample)
{
    const struct sample *stored = &sample->record->sample;
    uint64_t size = MAX(stored->weight, 1);
    uint64_t scattered = stored->address * UINT64_C(0x9e3779b97f4a7c15);
    return stored->period / size +
           ((double)(scattered >> 11) * 0x1p-53 * (double)size < (double)(stored->period % size));
}

void heap_weigh(const struct heap *heap, struct resolved_sample *sample)
{
    const struct sample *stored = &sample->record->sample;
    uint32_t number = heap_block_number(heap, sample);
    if (number) {
        sample->values[VALUE_LIVE] = heap->blocks.items[number - 1].live;
        sample->values[VALUE_PEAK] = heap->blocks.items[number - 1].peak;
    }
    if (stored->misc & HEAP_MISC_CARRIED_OVER) {
        sample->region = NULL; /* its time is not its own */
        return;
    }
    sample->values[VALUE_ALLOCATED] = stored->weight ? stored->period : 0;
    sample->values[VALUE_ALLOCATIONS] = heap_objects(sample);
}

/* Horvitz and Thompson's estimate, for independent samples. */
double heap_variance(const struct resolved_sample *sample, uint64_t value)
{
    const struct sample *stored = &sample->record->sample;
    double chance = (double)MAX(stored->weight, 1) / (double)MAX(stored->period, 1);
    return (double)value * (double)value * MAX(1 - chance, 0);
}

double margin_of_error(double variance)
{
    return Z_95 * sqrt(variance);
}

void heap_free(struct heap *heap)
{
    map_free(&heap->numbers);
    vec_free(&heap->blocks);
    vec_free(&heap->changes);
    vec_free(&heap->resident);
}
